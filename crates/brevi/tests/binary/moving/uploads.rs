use brevi_testkit::Client;

use super::*;

on_both_stores![an_upload_is_held_to_its_senders_rights];

const IMPORTS: &str = "/api/v1/imports";

fn upload(client: &Client, query: &str, file: &str) -> Value {
    let started = client.send("POST", &format!("{IMPORTS}?{query}"), file);
    assert_eq!(started.header("location"), format!("{IMPORTS}/{}", text(&started.json(202), "id")));
    wait_for("the import", || {
        Some(client.get(started.header("location")).json(200)).filter(|job| job["state"] != "running")
    })
}

fn an_upload_is_held_to_its_senders_rights(store: Store) {
    let site = Site::of(instance(store).with("BREVI_RESERVED_SLUGS", "login"));
    site.set_plan("small", json!({"links": 3}));
    site.enter("block", "host", "bad.example");
    site.named("Theirs");
    let ann = site.on_plan("ann", "small");
    let file = "Ziel,slug,domain\nbad.example/x,one,\nexample.com,login,\nexample.com,theirs,\nexample.com,two,go.example.org\nexample.com,/,\n\
        example.com/1,a,\nexample.com/2,A,\nexample.com/3,,\nexample.com/4,d,\n";
    let lost = upload(&ann, "dry_run=true", file);
    assert_eq!(
        json!([lost["state"], lost["report"]["columns"][0]]),
        json!(["failed", {"name": "Ziel", "field": null}])
    );
    let columns = format!("columns={}", escape(r#"{"Ziel": "url"}"#));
    let trial = upload(&ann, &format!("dry_run=true&{columns}"), file);
    assert!(items(&ann, LINKS).is_empty());
    let job = upload(&ann.with("idempotency-key", "k"), &columns, file);
    let problems = job["report"]["problems"].as_array().unwrap();
    let reasons = ["block", "reserved", "letter case", "not a verified domain", "admin", "3 links"];
    assert!(
        problems.len() == 6
            && problems.iter().zip(reasons).all(|(problem, why)| text(problem, "reason").contains(why)),
        "{job:#}"
    );
    assert_eq!(
        (&trial["report"]["problems"], &job["report"]["added"], items(&ann, LINKS).len()),
        (&json!(problems), &json!(3), 3)
    );
    let preview = upload(&ann, "dry_run=true", "url,slug\nexample.com,Theirs+\n");
    assert!(text(&preview["report"]["problems"][0], "reason").contains("reserved"), "{preview}");
    assert_eq!(site.visit("/A"), found("https://example.com/2"));
    assert_eq!(column(&ann, IMPORTS, "state"), ["done", "done", "done", "failed"]);
    site.user("bo").get(&format!("{IMPORTS}/{}", text(&job, "id"))).refusal(404, "NOT_FOUND");
    ann.send("POST", &format!("{IMPORTS}?columns=x"), file).refusal(400, "INVALID_REQUEST");
}

#[test]
fn one_users_slow_uploads_leave_a_turn_for_others() {
    use std::io::{Read, Write};
    let site = site(Store::sqlite());
    let head = format!(
        "POST {IMPORTS} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: 99\r\nExpect: 100-continue\r\n\r\n",
        site.key
    );
    let begin = || {
        let (mut stream, mut status) = (std::net::TcpStream::connect(site.server.address).unwrap(), [0; 12]);
        stream.write_all(head.as_bytes()).and_then(|()| stream.read_exact(&mut status)).unwrap();
        (status, stream)
    };
    let stalled = [begin(), begin()];
    assert_eq!([&stalled[0].0, &stalled[1].0], [b"HTTP/1.1 100", b"HTTP/1.1 503"]);
    assert_eq!(upload(&site.user("ann"), "", "example.com\n")["report"]["added"], 1);
}

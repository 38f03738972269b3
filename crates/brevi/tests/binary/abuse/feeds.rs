use std::io::Write;
use std::sync::{Arc, Mutex};

use super::*;

on_both_stores![a_feed_that_fails_leaves_its_last_list_in_force];

const URLHAUS: &str = "####\r\n# id,dateadded,url,url_status,last_online,threat,tags,urlhaus_link,reporter\r\n\
    \"7\",\"2027-01-02 03:04:05\",\"http://csv.example/a,b\",\"online\",\"\",\"malware_download\",\"a,b\",\"https://lister.example/url/7/\",\"r\"\r\n";

fn zipped(text: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("csv.txt", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(text.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn every_format_is_in_force_from_the_first_create() {
    let slow = Website::start(1, |_| {
        std::thread::sleep(std::time::Duration::from_millis(700));
        page(200, zipped(URLHAUS))
    });
    let feeds = format!(
        "hosts.txt, urls.txt, missing.txt, http://127.0.0.1:{}/s3cret/full.zip?auth-key=s3cret",
        slow.port
    );
    let instance = instance(Store::sqlite()).with("BREVI_THREAT_FEEDS", feeds);
    let utf16 = "\u{FEFF}https://docs.example/bad\r\n\r\nwhole.example\r\nnot a url"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    std::fs::write(instance.folder().join("urls.txt"), Vec::from_iter(utf16)).unwrap();
    let write_hosts = |text| std::fs::write(instance.folder().join("hosts.txt"), text).unwrap();
    write_hosts("first.example");
    assert_eq!(instance.run(&["shorten", "first.example"]).code, 1);
    write_hosts("\u{FEFF}# Hosts\r127.0.0.1 localhost\r0.0.0.0\thosts.example # why\r");
    let mut site = Site::of(instance);
    for url in ["csv.example/a,b", "www.hosts.example/x", "http://docs.example/bad#a", "a.whole.example"] {
        assert!(site.refuses(url), "{url}");
    }
    for url in ["first.example", "csv.example", "docs.example/bad/more", "lister.example/url/7/"] {
        assert!(!site.refuses(url), "{url}");
    }
    let overview = site.api.post(&format!("{SCREENING}/refresh"), &json!({})).json(200);
    let counts = overview["feeds"]
        .as_array()
        .unwrap()
        .iter()
        .map(|feed| format!("{}/{}/{}", feed["entries"], feed["skipped"], feed["error"].is_string()));
    assert_eq!(Vec::from_iter(counts), ["1/0/false", "0/0/true", "2/1/false", "1/0/false"]);
    assert_eq!(slow.asked("/").len(), 1);
    assert!(
        ![overview.to_string(), site.server.log(), stored_bytes(&site.instance)].concat().contains("s3cret")
    );

    site.enter("allow", "url", "hosts.example/fine");
    site.enter("warn", "host", "hosts.example");
    assert!(!site.refuses("hosts.example/fine") && site.refuses("hosts.example"));

    site.server.stop();
    site.instance = site.instance.with("BREVI_THREAT_FEEDS", "urls.txt");
    site.serve_again();
    wait_until("the other feeds to go", || !site.refuses("csv.example/a,b"));
    assert!(site.refuses("whole.example"));
}

fn a_feed_that_fails_leaves_its_last_list_in_force(store: Store) {
    let reply = Arc::new(Mutex::new((200, "one.example")));
    let serving = reply.clone();
    let feed = Website::start(1, move |_| {
        let (status, body) = *serving.lock().unwrap();
        page(status, body)
    });
    let url = format!("http://127.0.0.1:{}/list.txt?key=s3cret", feed.port);
    let mut site =
        Site::of(instance(store).with("BREVI_THREAT_FEEDS", url).with("BREVI_THREAT_FEEDS_EVERY_SECS", "1"));
    assert!(site.refuses("one.example"));
    let link = site.to("https://two.example/");
    site.warm(&link);
    *reply.lock().unwrap() = (200, "two.example");
    site.wait_for_status(&link, 410);
    assert!(!site.refuses("one.example"));

    let html = "<html>\n<p>Moved to\nnew.example\n</html>";
    for (failure, why) in [
        ((500, "three.example"), "500"),
        ((200, "# nothing\n"), "empty"),
        ((200, html), "neither"),
        ((200, ""), "empty"),
        ((200, "429"), "neither"),
    ] {
        *reply.lock().unwrap() = failure;
        wait_until(why, || site.api.get(SCREENING).json(200)["feeds"][0]["error"].to_string().contains(why));
        assert!(site.refuses("two.example") && site.follow(&link).0 == 410);
    }
    assert!(
        column(&site.api, "/api/v1/me/notices", "topic").contains(&"feeds".into())
            && !site.server.log().contains("s3cret")
    );
    site.server.stop();
    site.serve_again();
    assert!(site.refuses("two.example"));

    *reply.lock().unwrap() = (200, "three.example");
    site.wait_for_status(&link, 302);
}

use std::process::Command;

use brevi_testkit::{Certificate, Peer};

use super::*;

/// What curl prints for `url`, headers first, if it trusts the server. Every host is on loopback.
fn curl(authority: &Path, url: &str, options: &[&str]) -> Option<String> {
    let mut command = Command::new("curl");
    command.args(["--silent", "--include", "--noproxy", "*", "--connect-to", "::127.0.0.1:", "--cacert"]);
    let output =
        command.arg(authority).args(options).arg(url).output().expect("curl; scripts/test installs it");
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into())
}

fn with_tls(instance: Instance, host: &str, port: &ReservedPort) -> Instance {
    instance
        .with("BREVI_TLS_LISTEN", format!("127.0.0.1:{}", port.port))
        .with("BREVI_BASE_URL", format!("https://{host}:{}", port.port))
}

#[test]
fn certificate_files_serve_both_protocols_and_are_read_again() {
    let port = ReservedPort::pick();
    let instance = with_tls(instance(Store::sqlite()), "localhost", &port);
    fails(&instance, &["serve"], "BREVI_TLS_CERT_FILE or BREVI_ACME");
    let instance =
        instance.with("BREVI_TLS_CERT_FILE", "server.crt").with("BREVI_TLS_KEY_FILE", "server.key");
    Certificate { key: Certificate::for_localhost().key, ..Certificate::for_localhost() }
        .write_into(instance.folder());
    fails(&instance, &["serve", "--listen", "127.0.0.1:0"], "server.key cannot be used");
    Certificate::for_localhost().write_into(instance.folder());
    let (site, long) = (Site::of(instance), format!("https://example.com/{}", "a".repeat(32_000)));
    let (url, authority) = (
        site.instance.output(&["shorten", &long, "--slug", "a"]),
        site.instance.folder().join("authority.crt"),
    );

    for (options, start) in [
        ("--http1.1 --tlsv1.3", "HTTP/1.1 302"),
        ("--http2 --tlsv1.3", "HTTP/2 302"),
        ("--http1.1 --tls-max 1.2", "HTTP/1.1 302"),
    ] {
        let replies =
            curl(&authority, &format!("{url}?[1-20]"), &Vec::from_iter(options.split(' '))).unwrap();
        let counts = [start, &format!("location: {long}\r\n"), "strict-transport-security: max-age="]
            .map(|text| replies.matches(text).count());
        assert_eq!(counts, [20; 3], "{options}");
    }
    assert!(
        site.server.monitor().metric(r#"brevi_requests_total{operation="cached visit",outcome="ok"}"#) > 0
    );
    let api = url.replace("/a", LINKS);
    let made = curl(&authority, &api, &["--oauth2-bearer", &site.key, "--data", r#"{"url": "example.com"}"#])
        .unwrap();
    assert!(made.starts_with("HTTP/2 201"), "{made}");

    for (host, path) in [("localhost", "/a?b=c"), ("elsewhere.example", "/a"), ("localhost", LINKS)] {
        let reply = site.api.with("host", host).get(path);
        assert_eq!((reply.status, reply.header("location")), (308, &*url.replace("/a", path)));
    }
    assert_eq!(
        (site.visit("/health/ready").0, site.server.monitor().metric("brevi_clicks_accepted_total")),
        (200, 60)
    );

    Certificate::for_localhost().write_into(site.instance.folder());
    wait_for("the new certificate", || curl(&authority, &url, &[]));
}

#[test]
fn acme_certificates_reach_every_node_and_are_renewed() {
    let [plain, secure, other_secure, directory, management] = [(); 5].map(|()| ReservedPort::pick());
    let dns_port = brevi_testkit::free_port();
    let _dns = Peer::dns_with_hosts(dns_port, &["s.example/127.0.0.1", "go.example/127.0.0.1"]);
    let instance = with_tls(instance(Store::postgres()), "s.example", &secure);
    let folder = instance.folder().to_owned();
    Certificate::for_localhost().write_into(&folder);
    let settings = json!({"pebble": {
        "listenAddress": format!("127.0.0.1:{}", directory.port), "managementListenAddress": format!("127.0.0.1:{}", management.port),
        "certificate": "server.crt", "privateKey": "server.key", "httpPort": plain.port, "certificateValidityPeriod": 15,
    }});
    std::fs::write(folder.join("pebble.json"), settings.to_string()).unwrap();
    let mut pebble = Command::new("pebble");
    pebble
        .args(["-config", "pebble.json", "-dnsserver", &format!("127.0.0.1:{dns_port}")])
        .current_dir(&folder);
    let _pebble =
        Peer::start(pebble.env("PEBBLE_VA_NOSLEEP", "1").env("PEBBLE_WFE_NONCEREJECT", "0"), directory.port);
    let root = wait_for("the root", || {
        curl(&folder.join("authority.crt"), &format!("https://localhost:{}/roots/0", management.port), &[])
    });
    std::fs::write(folder.join("root.crt"), root.split_once("\r\n\r\n").unwrap().1).unwrap();

    let instance = instance
        .with("BREVI_ACME", "true")
        .with("BREVI_ACME_DIRECTORY", format!("https://localhost:{}/dir", directory.port));
    let instance =
        instance.with("SSL_CERT_FILE", "authority.crt").with("BREVI_ENCRYPTION_KEYS", "a".repeat(64));
    let (key, url) = (instance.admin_key(), instance.output(&["shorten", "example.com", "--slug", "a"]));
    // The challenges come to a node that orders nothing.
    let node = Server::start_on(instance.command(&[], &["serve", "--role", "api"]), plain.port);
    let worker = Server::start(
        instance.command(&[], &["serve", "--tls-listen", &format!("127.0.0.1:{}", other_secure.port)]),
    );
    let get = |url: &str, options: &[&str]| wait_for(url, || curl(&folder.join("root.crt"), url, options));
    assert!(get(&url, &[]).contains("location: https://example.com/"));
    assert!(get(&format!("https://s.example:{}/a", other_secure.port), &[]).starts_with("HTTP/2 302"));

    for host in ["go.example", "astray.example"] {
        let body = json!({"host": host}).to_string();
        assert!(
            get(&url.replace("/a", "/api/v1/domains"), &["--oauth2-bearer", &key, "--data", &body])
                .starts_with("HTTP/2 201")
        );
    }
    assert!(get(&format!("https://go.example:{}/", secure.port), &[]).starts_with("HTTP/2 200"));
    assert_eq!(
        node.visitor().with("host", "go.example").get("/x").header("location"),
        format!("https://go.example:{}/x", secure.port)
    );
    wait_until("the failure", || instance.run(&["doctor"]).stdout.contains("certificate of astray.example"));

    let ends_at = || node.monitor().metric("brevi_certificate_expiry_timestamp_seconds");
    let first_end = ends_at();
    wait_until("the first certificate to end", || jiff::Timestamp::now().as_second() as u64 > first_end);
    assert!(get(&url, &[]).starts_with("HTTP/2 302") && ends_at() > first_end);
    assert_eq!(worker.log().matches("No certificate could be got for astray.example").count(), 1);
    assert!(!instance.store.postgres.as_ref().unwrap().dump().contains("PRIVATE KEY"));
}

use brevi_testkit::ReservedPort;

use super::*;

const CHECK: &str = "grpc.health.v1.Health/Check";
const SERVICE: &str = "urlshortener.v1.UrlShortenerService";

#[test]
fn both_versions_of_reflection_describe_the_service_to_anyone() {
    let site = Site::start(Store::sqlite());
    let services = stranger(&site).services();
    assert!(services.contains(SERVICE) && services.contains("grpc.health.v1.Health"), "{services}");
    for version in ["v1", "v1alpha"] {
        let method = format!("grpc.reflection.{version}.ServerReflection/ServerReflectionInfo");
        let reply = stranger(&site).call(&method, json!({"file_containing_symbol": SERVICE}));
        assert!(reply["fileDescriptorResponse"]["fileDescriptorProto"][0].is_string(), "{reply}");
    }
}

#[test]
fn health_turns_when_draining_begins_and_calls_are_still_served() {
    let site = Site::of(instance(Store::sqlite()).with("BREVI_DRAIN_SECS", "60"));
    site.named("a");
    let probe = stranger(&site);
    for service in ["", SERVICE] {
        assert_eq!(probe.call(CHECK, json!({"service": service}))["status"], "SERVING");
    }
    probe.refusal(CHECK, json!({"service": "other"}), NOT_FOUND, "");
    let watch = probe.stream("grpc.health.v1.Health/Watch", json!({}));
    assert!(watch.log().contains("\"SERVING\""));
    site.server.ask_to_stop();
    wait_until("the watcher to be told", || watch.log().contains("NOT_SERVING"));
    assert_eq!(probe.call(CHECK, json!({}))["status"], "NOT_SERVING");
    assert_eq!(probe.call(REDIRECT, slug("a"))["originalUrl"], to("a"));
}

#[test]
fn calls_stay_at_the_root_when_the_base_url_has_a_path() {
    let site = Site::of(instance(Store::sqlite()).with("BREVI_BASE_URL", "https://s.example.com/go"));
    assert_eq!(admin(&site).call(CREATE, named("a"))["shortUrl"], "https://s.example.com/go/a");
    for domain in ["", "s.example.com"] {
        assert_eq!(
            stranger(&site).call(REDIRECT, json!({"slug": "a", "domain": domain}))["originalUrl"],
            to("a")
        );
    }
}

#[track_caller]
fn check_sides(public: Grpcurl, private: Grpcurl) {
    private.call(CREATE, named("a"));
    for method in [CREATE, INFO, UPDATE, DELETE, USAGE, LIST, BATCH, STREAM] {
        public.refusal(method, json!({}), UNIMPLEMENTED, "");
    }
    assert_eq!(public.call(REDIRECT, slug("a"))["originalUrl"], to("a"));
    assert_eq!(public.call(CHECK, json!({}))["status"], "SERVING");
}

#[test]
fn beside_an_admin_port_the_public_has_only_redirect_and_health() {
    let reserved = ReservedPort::pick();
    let site = Site::of(
        instance(Store::sqlite()).with("BREVI_ADMIN_LISTEN", format!("127.0.0.1:{}", reserved.port)),
    );
    check_sides(admin(&site), Grpcurl::plain(reserved.port).bearer(&site.key));
}

#[test]
fn beside_an_admin_host_the_public_has_only_redirect_and_health() {
    let site = Site::of(instance(Store::sqlite()).with("BREVI_ADMIN_URL", "https://admin.example"));
    check_sides(admin(&site), admin(&site).flags(&["-authority", "admin.example"]));
}

use std::sync::Arc;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::SeqCst;

use super::*;

on_both_stores![a_link_that_keeps_failing_is_marked_broken_and_its_owner_is_told_once];

fn a_link_that_keeps_failing_is_marked_broken_and_its_owner_is_told_once(store: Store) {
    let (status, flaky) = (Arc::new(AtomicU16::new(404)), AtomicU16::new(0));
    let answer = status.clone();
    let web @ Web { site, public, .. } = &Web::start(store, move |asked| match &*asked.path {
        "/gone" => Page::empty(answer.load(SeqCst)),
        _ => Page::empty(if flaky.fetch_add(1, SeqCst) % 3 == 2 { 200 } else { 500 }),
    });
    let gone = site.create(json!({"url": web.url_on("a", "/gone"), "slug": "gone"}));
    site.create(json!({"url": web.url_on("b", "/flaky"), "slug": "flaky"}));
    site.create(json!({"url": web.url("/no"), "disabled": true}));
    site.create(json!({"url": web.url("/no"), "max_clicks": 5}));
    site.user("bo").post(LINKS, &json!({"url": web.url("/no")})).json(201);
    web.set(false, true);

    wait_until("the mark", || site.read(&gone)["broken"]["reason"] == "answered with the status 404");
    assert!(
        public.asked("/gone").len() >= 3 && site.follow(&gone).0 == 302 && site.read(&gone)["version"] == 1
    );
    wait_until("more checks", || public.asked("/gone").len() >= 7 && public.asked("/flaky").len() >= 4);
    assert_eq!([site.list("broken=true").len(), site.list("broken=false").len()], [1, 3]);
    let told = web.notices("broken_links");
    assert!(
        told.len() == 1 && told[0].contains(text(&gone, "short_url")) && !told[0].contains("flaky"),
        "{told:?}"
    );

    status.store(200, SeqCst);
    wait_until("the mark to go", || site.read(&gone)["broken"].is_null());
    site.patch(&gone, json!({"url": "http://unknown.example/"})).json(200);
    wait_until("the mark", || site.read(&gone)["broken"]["reason"] == "has no public address");
    assert!(site.patch(&gone, json!({"url": web.url_on("a", "/gone")})).json(200)["broken"].is_null());
    assert!(public.asked("/no").is_empty());
}

use brevi_testkit::{Store, on_both_stores, wait_until};

use crate::site::*;

on_both_stores![every_redirect_on_every_server_is_counted_once, a_clean_stop_loses_no_click];

fn every_redirect_on_every_server_is_counted_once(store: Store) {
    let site = Site::start(store);
    let (link, other) = (site.named("a"), site.instance.serve());
    let visitors = [site.visitor.clone(), other.visitor()];
    in_parallel(8, |n| {
        (0..100).for_each(|_| assert_eq!(visitors[n % 2].get(["/a", "/A/"][n / 4]).status, 302))
    });
    assert_eq!(site.visitor.send("HEAD", "/a", "").status, 302);
    assert_eq!(site.visit("/b").0, 404);
    wait_until("the buffer to empty", || site.api.metric("brevi_clicks_buffered") == 0);
    site.wait_for_clicks(&link, 800);
    let counters = ["clicks_accepted", "clicks_stored", "clicks_dropped"]
        .map(|name| site.api.metric(&format!("brevi_{name}_total")));
    assert_eq!(counters, [401, 401, 0]);
    assert!(site.read(&link)["last_click_at"].is_string());
}

fn a_clean_stop_loses_no_click(store: Store) {
    let mut site = Site::start(store);
    let link = site.named("a");
    let served = in_parallel(4, |n| {
        let visit = |count: &u64| {
            if (n, *count) == (0, 300) {
                site.server.ask_to_stop();
            }
            site.visitor.try_send("GET", "/a", b"").is_ok_and(|reply| reply.status == 302)
        };
        (0..).take_while(visit).count() as u64
    });
    assert_eq!(site.server.stop(), Some(0));
    site.serve_again();
    assert_eq!(site.read(&link)["clicks"], served.iter().sum::<u64>());
}

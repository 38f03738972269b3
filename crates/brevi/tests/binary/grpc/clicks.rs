use super::*;

on_both_stores![
    statistics_are_filtered_and_cut_in_a_time_zone,
    the_stream_has_a_links_clicks_until_the_server_stops
];

/// 2026-03-10T00:00:00Z.
const MIDNIGHT: i64 = 1_773_100_800;

fn statistics_are_filtered_and_cut_in_a_time_zone(store: Store) {
    let site = Site::start(store);
    site.named("a");
    site.named("b");
    site.import(
        "slug,time,country\na,2026-03-10T01:00:00Z,GB\na,2026-03-10T20:00:00Z,GB\n\
         a,2026-03-11T00:00:00Z,JP\nb,2026-03-10T01:00:00Z,JP\n",
    );
    let usage = |request| admin(&site).call(USAGE, request);
    for (request, clicks) in [
        (json!({}), 4),
        (slug("a"), 3),
        (json!({"filters": {"country": "JP"}}), 2),
        (json!({"slug": "a", "start_time": MIDNIGHT + 7200, "end_time": MIDNIGHT + 86_400}), 1),
    ] {
        assert_eq!(number(&usage(request), "clickCount"), clicks);
    }
    let start = MIDNIGHT - 9 * 3600;
    let stats = usage(json!({"slug": "a", "start_time": start, "end_time": start + 2 * 86_400,
                             "time_zone": "Asia/Tokyo", "interval": "day"}));
    let series = stats["series"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(series.map(|point| (number(point, "startTime"), number(point, "clickCount")))),
        [(start, 1), (start + 86_400, 2)]
    );
    assert_eq!(stats["breakdowns"]["country"]["rows"][0], json!({"value": "GB", "clickCount": "2"}));
}

fn the_stream_has_a_links_clicks_until_the_server_stops(store: Store) {
    let mut site = Site::start(store);
    let (link, _) = (site.named("a"), site.named("b"));
    let stream = admin(&site).stream(STREAM, slug("a"));
    let messages = || {
        let log = stream.log();
        Vec::from_iter(serde_json::Deserializer::from_str(&log).into_iter::<Value>().map_while(Result::ok))
    };
    let clicks = || {
        Vec::from_iter(
            messages().iter().filter_map(|message| message["clicks"].as_array().cloned()).flatten(),
        )
    };
    site.visit("/b");
    site.visitor.with("referer", "https://news.example/").get("/a");
    wait_until("the click", || !clicks().is_empty());
    assert_eq!(site.server.stop(), Some(0));
    wait_until("the stream to end", || messages().last().is_some_and(|last| last["code"] == UNAVAILABLE));
    let [click] = &clicks()[..] else { panic!("{}", stream.log()) };
    assert_eq!([&click["linkId"], &click["slug"]], [&link["id"], &link["slug"]]);
    assert_eq!(click["dimensions"]["referrer"], "news.example");
    assert!((jiff::Timestamp::now().as_second() - number(click, "time")).abs() < 300, "{click}");
}

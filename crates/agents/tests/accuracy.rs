//! Measures the rules against public collections of labelled agents.

use std::collections::BTreeSet;

use brevi_agents::{Agent, classify};
use yaml_rust2::{Yaml, YamlLoader};

fn read(name: &str) -> String {
    std::fs::read_to_string(brevi_testkit::outside_data(&format!("agents/{name}"))).unwrap()
}

fn yaml(name: &str) -> Yaml {
    YamlLoader::load_from_str(&read(name)).unwrap().remove(0)
}

fn grouped_agents(name: &str, wanted: fn(&str) -> bool) -> BTreeSet<String> {
    let groups = yaml(name).into_hash().unwrap();
    groups
        .into_iter()
        .filter(|(group, _)| wanted(group.as_str().unwrap_or_default()))
        .flat_map(|(_, agents)| agents)
        .filter_map(Yaml::into_string)
        .collect()
}

fn bots() -> BTreeSet<String> {
    let list: Vec<serde_json::Value> = serde_json::from_str(&read("crawler-user-agents.json")).unwrap();
    let instances = list.iter().flat_map(|bot| bot["instances"].as_array().unwrap());
    instances
        .map(|agent| agent.as_str().unwrap().to_owned())
        .chain(grouped_agents("crawlers.yml", |_| true))
        .collect()
}

fn percent(what: &str, outcomes: impl Iterator<Item = bool>) -> f64 {
    let (hits, all) = outcomes.fold((0, 0), |(hits, all), hit| (hits + u32::from(hit), all + 1));
    let rate = 100.0 * f64::from(hits) / f64::from(all);
    println!("{what}: {hits} of {all}, {rate:.2}%");
    rate
}

/// `names` pairs each of our families with the collection's names for it, separated by `|`.
fn agreement(file: &str, names: &[(&str, &str)], field: fn(Agent) -> &'static str) -> f64 {
    let cases = yaml(file);
    let outcomes = cases["test_cases"].as_vec().unwrap().iter().filter_map(|case| {
        let label = case["family"].as_str()?;
        let (ours, _) = names
            .iter()
            .find(|(ours, theirs)| *ours == label || theirs.split('|').any(|name| name == label))?;
        Some(field(classify(case["user_agent_string"].as_str()?)) == *ours)
    });
    percent(file, outcomes)
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn bots_are_caught() {
    assert!(percent("bots caught", bots().iter().map(|agent| classify(agent).is_bot)) >= 99.0);
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn browsers_are_not_called_bots() {
    let browsers = grouped_agents("browsers.yml", |_| true);
    percent("all of browsers.yml called bots", browsers.iter().map(|agent| classify(agent).is_bot));
    // The "ZZZ" groups mix odd browsers with scanners and crawlers that the collection chooses not to block,
    // and some other agents are labelled both ways. Neither kind is surely a person.
    let browsers = grouped_agents("browsers.yml", |group| !group.starts_with("ZZZ"));
    let bots = bots();
    let undisputed = browsers.difference(&bots).map(|agent| classify(agent).is_bot);
    assert!(percent("undisputed browsers called bots", undisputed) <= 1.0);
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn systems_agree_with_their_labels() {
    let names = [
        ("Windows", ""),
        ("macOS", "Mac OS X|Mac OS"),
        ("iOS", ""),
        ("Android", ""),
        ("Linux", "Ubuntu|Debian|Fedora|Red Hat|Mandriva"),
        ("ChromeOS", "Chrome OS"),
        ("Windows Phone", "Windows Mobile"),
        ("HarmonyOS", ""),
        ("KaiOS", ""),
        ("Tizen", ""),
        ("webOS", "Web0S"),
        ("tvOS", ""),
        ("watchOS", "WatchOS"),
        ("BlackBerry", "BlackBerry OS|BlackBerry Tablet OS"),
        ("Symbian", "Symbian OS|Symbian^3"),
        ("FreeBSD", ""),
        ("OpenBSD", ""),
        ("NetBSD", ""),
    ];
    assert!(agreement("test_os.yaml", &names, |agent| agent.os) >= 90.0);
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn browsers_agree_with_their_labels() {
    let names = [
        ("Chrome", "Chrome Mobile|Chrome Mobile iOS|Chrome Mobile WebView|Chromium"),
        ("Safari", "Mobile Safari|Mobile Safari UI/WKWebView"),
        ("Firefox", "Firefox Mobile|Firefox iOS"),
        ("Edge", "Edge Mobile"),
        ("Opera", "Opera Mini|Opera Mobile|Opera Tablet|Opera Touch"),
        ("Internet Explorer", "IE|IE Mobile"),
        ("Android Browser", "Android"),
        ("Samsung Internet", ""),
        ("Yandex Browser", ""),
        ("UC Browser", ""),
        ("QQ Browser", "QQ Browser Mobile|QQ Browser Mini"),
        ("Huawei Browser", ""),
        ("Mi Browser", "MiuiBrowser"),
        ("DuckDuckGo", "DuckDuckGo Mobile"),
        ("Brave", ""),
        ("Vivaldi", ""),
        ("Whale", ""),
        ("Silk", "Amazon Silk"),
        ("Google App", "Google"),
        ("Facebook", "Facebook Messenger"),
        ("Instagram", ""),
        ("TikTok", ""),
        ("WeChat", "WeChat Browser"),
        ("Snapchat", ""),
        ("Pinterest", ""),
        ("LinkedIn", ""),
        ("X", "Twitter"),
        ("LINE", ""),
    ];
    assert!(agreement("test_ua.yaml", &names, |agent| agent.browser) >= 90.0);
}

//! Classifies typical agents of each kind.

use brevi_agents::{Agent, classify};

const WEBKIT: &str = "AppleWebKit/537.36 (KHTML, like Gecko)";
const WINDOWS: &str = "Windows NT 10.0; Win64; x64";
const MAC: &str = "Macintosh; Intel Mac OS X 10_15_7";
const IPHONE: &str = "iPhone; CPU iPhone OS 18_1 like Mac OS X";
const IPAD: &str = "iPad; CPU OS 17_6 like Mac OS X";
const ANDROID: &str = "Linux; Android 10; K";
const CHROME: &str = "Chrome/140.0.0.0 Safari/537.36";
const MOBILE_CHROME: &str = "Chrome/140.0.0.0 Mobile Safari/537.36";

fn webkit(platform: &str, products: &str) -> String {
    format!("Mozilla/5.0 ({platform}) {WEBKIT} {products}")
}

#[track_caller]
fn assert_person(agent: &str, device: &'static str, os: &'static str, browser: &'static str) {
    assert_eq!(classify(agent), Agent { is_bot: false, device, os, browser }, "{agent}");
}

#[track_caller]
fn assert_bot(agent: &str) {
    let found = classify(agent);
    assert_eq!((found.is_bot, found.device), (true, "other"), "{agent}");
}

#[test]
fn browsers_are_named_by_family() {
    for (platform, products, device, os, browser) in [
        (WINDOWS, CHROME, "desktop", "Windows", "Chrome"),
        (WINDOWS, "Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0", "desktop", "Windows", "Edge"),
        (MAC, "Chrome/140.0.0.0 Safari/537.36 OPR/120.0.0.0", "desktop", "macOS", "Opera"),
        (MAC, "Version/18.1 Safari/605.1.15", "desktop", "macOS", "Safari"),
        ("X11; CrOS x86_64 14541.0.0", CHROME, "desktop", "ChromeOS", "Chrome"),
        (IPHONE, "Version/18.1 Mobile/15E148 Safari/604.1", "mobile", "iOS", "Safari"),
        (IPHONE, "CriOS/140.0.1.2 Mobile/15E148 Safari/604.1", "mobile", "iOS", "Chrome"),
        (ANDROID, MOBILE_CHROME, "mobile", "Android", "Chrome"),
        (
            ANDROID,
            "SamsungBrowser/27.0 Chrome/125.0 Mobile Safari/537.36",
            "mobile",
            "Android",
            "Samsung Internet",
        ),
    ] {
        assert_person(&webkit(platform, products), device, os, browser);
    }
    let firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
    assert_person(firefox, "desktop", "Linux", "Firefox");
}

#[test]
fn in_app_browsers_are_people() {
    for (app, name) in [
        ("Instagram 350.0.0.1.2 (Google/google; Pixel 8; en_GB)", "Instagram"),
        ("[FBAN/FBIOS;FBAV/480.0.0.1.2;FBLC/en_GB]", "Facebook"),
        ("musical_ly_37.1.0 JsSdk/2.0 Channel/googleplay", "TikTok"),
        ("MicroMessenger/8.0.50 NetType/WIFI Language/en", "WeChat"),
        ("Snapchat/13.10.0.40", "Snapchat"),
        ("[LinkedInApp]/9.30.1", "LinkedIn"),
        ("[Pinterest/iOS]", "Pinterest"),
        ("Twitter for iPhone/10.60", "X"),
        ("Line/14.17.0", "LINE"),
        ("KAKAOTALK 11.0.1", "KakaoTalk"),
        ("Telegram-Android/11.2.3 (Google Pixel 8; Android 15; SDK 35; HIGH)", "Telegram"),
        ("GSA/340.0.1", "Google App"),
    ] {
        let (platform, products, os) = match name {
            "Instagram" | "TikTok" | "Telegram" => (ANDROID, MOBILE_CHROME, "Android"),
            _ => (IPHONE, "Mobile/15E148", "iOS"),
        };
        assert_person(&webkit(platform, &format!("{products} {app}")), "mobile", os, name);
    }
}

#[test]
fn tablets_are_told_from_phones() {
    assert_person(&webkit(IPAD, "Version/17.6 Mobile/15E148 Safari/604.1"), "tablet", "iOS", "Safari");
    assert_person(&webkit(ANDROID, CHROME), "tablet", "Android", "Chrome");
    for model in ["SM-X710", "Lenovo TB-X606F", "Redmi Pad SE", "KFTRWI"] {
        let agent = webkit(&format!("Linux; Android 13; {model}"), MOBILE_CHROME);
        assert_person(&agent, "tablet", "Android", "Chrome");
    }
}

#[test]
fn televisions_and_consoles_are_other_devices() {
    assert_person(&webkit("SMART-TV; Linux; Tizen 7.0", CHROME), "other", "Tizen", "Chrome");
    assert_person(&webkit("Linux; Android 9; AFTKA", MOBILE_CHROME), "other", "Android", "Chrome");
    assert_person(&webkit("Windows NT 10.0; Xbox; Xbox One", CHROME), "other", "Windows", "Chrome");
}

#[test]
fn a_phone_named_like_a_bot_is_a_person() {
    assert_person(&webkit("Linux; Android 12; CUBOT P80", MOBILE_CHROME), "mobile", "Android", "Chrome");
}

#[test]
fn previews_clients_and_empty_agents_are_bots() {
    for agent in [
        "",
        "  ",
        "Mozilla/5.0",
        "facebookexternalhit/1.1",
        "WhatsApp/2.23.20.0",
        "WhatsApp/2.23.20.0 A",
        "TelegramBot (like TwitterBot)",
        "Slackbot-LinkExpanding 1.0",
        "Mozilla/5.0 (compatible; Discordbot/2.0)",
        "curl/8.9.1",
        "Wget/1.24.5",
        "python-requests/2.32.3",
        "Go-http-client/2.0",
        "okhttp/4.12.0",
        "Mozilla/5.0 (Windows NT 10.0; Microsoft Windows 10.0.22631; en-GB) PowerShell/7.4.5",
    ] {
        assert_bot(agent);
    }
}

#[test]
fn unheard_of_bots_are_caught_inside_a_browser_agent() {
    for addition in [
        "Quuxbot/1.0",
        "(compatible; Quux/1.0)",
        "(+https://quux.example)",
        "ops@quux.example",
        "QuuxScanner",
    ] {
        assert_bot(&webkit(WINDOWS, &format!("{CHROME} {addition}")));
    }
}

#[test]
fn a_bot_with_only_a_name_is_found_in_the_list() {
    assert_bot(&webkit(WINDOWS, &format!("{CHROME} Silktide")));
}

#[test]
fn long_agents_are_cut_between_characters() {
    for padding in 0..4 {
        let agent =
            webkit(WINDOWS, &format!("{CHROME} Quux {}{} bot", "1".repeat(padding), "🦀".repeat(200)));
        assert_person(&agent, "desktop", "Windows", "Chrome");
    }
}

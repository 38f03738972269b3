//! Names the browser, or the app that the page opened in.

use crate::signs::Signs;

/// Apps add their name to a browser's, and browsers to Chrome's and Safari's, so the specific come first.
static FAMILIES: Signs<&str> = Signs::new(&[
    ("Threads", "<barcelona #"),
    ("Instagram", "instagram"),
    ("Facebook", "fban/|fbav/|fb_iab|metaiab"),
    ("TikTok", "tiktok|musical_ly|<trill_|bytedancewebview"),
    ("WeChat", "micromessenger"),
    ("Snapchat", "snapchat"),
    ("Pinterest", "pinterest"),
    ("LinkedIn", "linkedinapp"),
    ("X", "twitter for|twitterandroid"),
    ("LINE", "<line/"),
    ("KakaoTalk", "kakaotalk"),
    ("Telegram", "telegram-android"),
    ("Google App", "<gsa/|googleapp/"),
    ("Edge", "<edg/|<edge/|<edga/|<edgios/"),
    ("Opera", "<opera>|<opr/|<opt/|<opx/|<opios/"),
    ("Samsung Internet", "samsungbrowser"),
    ("Yandex Browser", "yabrowser|yasearchbrowser"),
    ("UC Browser", "ucbrowser|uc browser|ucweb"),
    ("QQ Browser", "qqbrowser"),
    ("Huawei Browser", "huaweibrowser"),
    ("Mi Browser", "miuibrowser"),
    ("DuckDuckGo", "duckduckgo/|<ddg/"),
    ("Brave", "<brave>"),
    ("Vivaldi", "vivaldi/"),
    ("Whale", "<whale/"),
    ("Silk", "<silk/"),
    ("Firefox", "firefox|fxios/"),
    ("Internet Explorer", "<msie>|trident/|iemobile"),
    ("Chrome", "chrome/|<crios/|chromium/|<crmo/"),
    ("Safari", "safari"),
    ("WebKit", "applewebkit"),
]);

pub fn family(agent: &str, os: Option<&str>) -> Option<&'static str> {
    match (FAMILIES.first(agent)?, os) {
        // A web view on iOS is Safari's engine without Safari's name.
        ("Safari", Some("macOS" | "iOS" | "Windows")) | ("WebKit", Some("iOS")) => Some("Safari"),
        ("Safari", Some("Android")) => Some("Android Browser"),
        ("Safari" | "WebKit", _) => None,
        (family, _) => Some(family),
    }
}

/// Every name that an agent's browser can get, other than `unknown`.
pub fn browsers() -> impl Iterator<Item = &'static str> {
    FAMILIES.values().map(|family| if family == "WebKit" { "Android Browser" } else { family })
}

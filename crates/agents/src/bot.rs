//! Tells programs from people: a person's agent has a browser's shape and no sign of automation.

use crate::signs::Signs;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Bot,
    /// A web view, television or console, whose app and device names can hold any word.
    InApp,
    /// A client that people use, though bot lists name it or its maker.
    Client,
    Browser,
}

static SHAPES: Signs<Shape> = Signs::new(&[
    // A way to reach the operator, or a name that no browser gives itself.
    (Shape::Bot, "http:|https:|www.|mailto|bot/|crawl|spider|headless|externalhit|devtools"),
    (Shape::Bot, "gecko; compatible|gecko) compatible|-google/|, mozilla/"),
    (Shape::InApp, "<instagram #|<barcelona #|fban/|fb_iab|metaiab|micromessenger|musical_ly|<trill_"),
    (
        Shape::InApp,
        "<snapchat/#|telegram-android|twitter for|kakaotalk #|linkedinapp|[pinterest/|inapp|googleapp/",
    ),
    (Shape::InApp, "; wv)|wkwebview|hbbtv/|playstation"),
    (Shape::Client, "mobilebrowser|liebao|<slack/|qtwebengine|<viber/#|mozac"),
    (Shape::Client, "outlook|msoffice|microsoft office/|quicktime/|<beos>|<haiku>"),
    (Shape::Browser, "applewebkit|gecko|<msie #|trident/|presto/|konqueror|<opera>|browser|navigator"),
    (Shape::Browser, "<lynx/|<links (|elinks|<w3m/|<dillo/|netsurf|mosaic|amiga|morphos"),
    (Shape::Browser, "netfront|<midp|ucweb|blackberry|symbian|windows phone"),
    // Native apps, consoles and players name their platform and no engine.
    (Shape::Browser, "dalvik/|cfnetwork/|android|iphone|<ipad>|<ios>|<roku"),
    (Shape::Browser, "nintendo|<sonos|smarttv|<player>|<win10|<wap>|firefox/"),
]);

/// Words for what a bot does and the tools that it is built with.
static AUTOMATION: Signs<()> = Signs::new(&[
    ((), "bot>|bots>|robot|scrap|slurp|index|archiv|harvest|extract|collect|downloader|<fetch|fetcher"),
    ((), "preview|thumbnail|screenshot|snapshot|favicon|embed>|render|proxy|<rss|rss>|feed|parser|classif"),
    (
        (),
        "scan|checker|check>|monitor|uptime|synthetic|probe|audit|inspect|valid|verif|analy|survey|research",
    ),
    ((), "security|<test|test>|optimiz|metri|insight|observ|<seo>|agent>|-user/|batch|automat|pagespeed"),
    ((), "phantomjs|selenium|webdriver|puppeteer|playwright|cypress|lighthouse|<ptst/|jsdom|wkhtml"),
    ((), "http|python|<curl|wget|<perl|<php|<ruby/|<java/|<node>|library"),
    ((), ".com>|.org>|.io>|.ai>|google>|googleo|googlew|googlem|googlei"),
]);

/// `agent` is `original` in lower case.
pub fn is_bot(original: &str, agent: &str) -> bool {
    let shape = match SHAPES.first(agent) {
        None | Some(Shape::Bot) => return true,
        Some(Shape::InApp) => return false,
        Some(shape) => shape,
    };
    // Browsers never change the case of their own name; scripts that imitate them do.
    if original.starts_with("mozilla/") {
        return true;
    }
    let (head, tail) = around_android_model(agent);
    let own_words = [&agent[..head], &agent[tail..]];
    if own_words.iter().any(|part| AUTOMATION.first(part).is_some()) {
        return true;
    }
    if shape == Shape::Client || own_words.into_iter().all(is_plain) {
        return false;
    }
    is_falsely_compatible(agent)
        || has_email_address(agent)
        || is_listed([&original[..head], &original[tail..]])
}

/// Where Android's comment starts and ends. Makers call phones anything, "Cubot" and "Sonic" included.
fn around_android_model(agent: &str) -> (usize, usize) {
    let model = || {
        let start = agent.find('(')?;
        let end = start + agent[start..].find(')')?;
        agent[start..end].contains("android").then_some((start, end))
    };
    model().unwrap_or((agent.len(), agent.len()))
}

/// Whether the text has only the words of an unmodified mainstream browser, as most clicks do.
fn is_plain(text: &str) -> bool {
    text.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| word.len() > 2).all(|word| {
        matches!(
            word,
            "mozilla" | "applewebkit" | "khtml" | "like" | "gecko" | "version" | "mobile" | "build"
        ) || matches!(word, "windows" | "win" | "wow" | "macintosh" | "intel" | "mac" | "cros" | "aarch")
            || matches!(word, "linux" | "ubuntu" | "iphone" | "ipad" | "cpu" | "chrome" | "crios" | "safari")
            || matches!(
                word,
                "firefox" | "fxios" | "edg" | "edga" | "edgios" | "opr" | "gsa" | "samsungbrowser"
            )
    })
}

/// Only a few old browsers call themselves "compatible"; otherwise the next word is a bot's name.
fn is_falsely_compatible(agent: &str) -> bool {
    static OLD_BROWSERS: Signs<()> = Signs::new(&[((), "<msie #|konqueror|browse|amiga|opera")]);
    agent.contains("compatible") && OLD_BROWSERS.first(agent).is_none()
}

fn has_email_address(agent: &str) -> bool {
    // Apps also write "name@1.2.3" and "en_GB@calendar=gregorian", which have no domain.
    agent
        .split([' ', ';', ')'])
        .filter_map(|word| word.split_once('@')?.1.rsplit_once('.'))
        .any(|(_, last)| last.len() > 1 && last.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Asks the list of named bots, which takes about 17 MB once loaded and so is asked last.
fn is_listed(parts: [&str; 2]) -> bool {
    // The list reruns a regular expression for each candidate, so its cost can grow with the square of
    // the length. A longer text gives its two ends, where bots put their names.
    const END_BYTES: usize = 96;
    let text = parts.concat();
    let head = text.floor_char_boundary(END_BYTES);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(END_BYTES)).max(head);
    iscrawl::crawler_info(&[&text[..head], &text[tail..]].concat()).is_some()
}

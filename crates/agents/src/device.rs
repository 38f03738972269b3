//! Tells desktops, phones and tablets apart.

use crate::signs::Signs;

const DESKTOP: &str = "desktop";
const MOBILE: &str = "mobile";
const TABLET: &str = "tablet";
pub const OTHER: &str = "other";

static KINDS: Signs<&str> = Signs::new(&[
    // Televisions and consoles run phone and desktop systems, so they are ruled out first.
    (
        OTHER,
        "<tv>|smarttv|hbbtv|googletv|appletv|androidtv|<tvos|tvbox|<dtv>|bravia|web0s|netcast|<roku|crkey|\
         chromecast|<aft|<stb>|<box>|mibox|<mitv|playstation|xbox|nintendo|<watch>|watchos|oculus|<sonos|\
         viera",
    ),
    // Internet Explorer says this on any PC with pen support installed.
    (DESKTOP, "tablet pc 1.|tablet pc 2."),
    (DESKTOP, "chromebook"),
    (MOBILE, "windows phone|iemobile|wpdesktop|<ipod|lumia|coolpad"),
    // Many tablets say "Mobile" too, which leaves the model's name.
    (TABLET, "tablet|<tab|tab>|pad>|<pad>|<mid#|<mid-#|kindle|<silk/|playbook|; arm; trident"),
    // Samsung, LG, Lenovo, Amazon and Google.
    (TABLET, "<sm-t#|<sm-x#|<sm-p#|<gt-p#|<lg-v#|<tb-|<tb#|<yt-|<yt3|; kf|nexus 7|nexus 9|nexus 10"),
    // Huawei and Honor mark their Wi-Fi-only models.
    (TABLET, "-w09|-w19|-w29"),
    (MOBILE, "mobi|phone|opera mini|midp|j2me|ucweb|<wap|up.browser"),
]);

pub fn kind(agent: &str, os: Option<&str>) -> &'static str {
    KINDS.first(agent).unwrap_or_else(|| match os {
        // Android's browsers leave "Mobile" out on a tablet; its native apps never say it.
        Some("Android" | "HarmonyOS") if agent.contains("safari") => TABLET,
        Some("Android" | "HarmonyOS" | "iOS" | "Windows Phone" | "KaiOS" | "BlackBerry" | "Symbian") => {
            MOBILE
        }
        Some("Windows" | "macOS" | "Linux" | "ChromeOS" | "FreeBSD" | "OpenBSD" | "NetBSD") => DESKTOP,
        _ if agent.contains("x11") => DESKTOP,
        _ => OTHER,
    })
}

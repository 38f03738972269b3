//! Names the operating system.

use crate::signs::Signs;

/// Systems name the ones that they imitate, so the imitators come first.
static FAMILIES: Signs<&str> = Signs::new(&[
    ("Windows Phone", "windows phone|windows mobile|windows ce|iemobile|wpdesktop"),
    ("HarmonyOS", "harmonyos|openharmony"),
    ("KaiOS", "kaios"),
    ("Tizen", "tizen"),
    ("webOS", "<webos|web0s|hpwos"),
    ("tvOS", "<tvos|appletv|apple tv"),
    ("watchOS", "watchos|watch os"),
    ("BlackBerry", "blackberry#|blackberry;|(blackberry|<bb10>|rim tablet"),
    ("Android", "android|<adr #|dalvik/"),
    ("iOS", "iphone|<ipad>|ipados|<ipod|<ios>|<crios/|<iph os"),
    ("Symbian", "symbian|symbos|series60|<s60"),
    ("ChromeOS", "<cros>"),
    ("Windows", "windows|<win9|<winnt|<win32|<win64|<win16|<win10"),
    ("macOS", "macintosh|mac os|macos|mac_p|macbook|<imac>|<osx>|<os x>"),
    ("FreeBSD", "freebsd"),
    ("OpenBSD", "openbsd"),
    ("NetBSD", "netbsd"),
    ("Linux", "linux|ubuntu|debian|fedora"),
    ("Darwin", "darwin/"),
]);

pub fn family(agent: &str) -> Option<&'static str> {
    match FAMILIES.first(agent)? {
        // Apple's networking library gives only the kernel, and adds the processor on a Mac.
        "Darwin" if agent.contains("(x86_64)") || agent.contains("(i386)") || agent.contains("(arm64)") => {
            Some("macOS")
        }
        "Darwin" => Some("iOS"),
        family => Some(family),
    }
}

/// Every name that an agent's system can get, other than `unknown`.
pub fn systems() -> impl Iterator<Item = &'static str> {
    FAMILIES.values().filter(|family| *family != "Darwin")
}

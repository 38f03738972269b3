//! Reads a `User-Agent` header: person or bot, and which device, system and browser.

mod bot;
mod browser;
mod device;
mod os;
mod signs;
mod unfurl;

pub use browser::browsers;
pub use os::systems;
pub use unfurl::is_unfurler;

/// Bounds the work that a visitor can cause; real agents say what they are well before this.
const MAX_BYTES: usize = 512;

const UNKNOWN: &str = "unknown";

/// What an agent says about itself. Names come from fixed sets, so visitors cannot invent report rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agent {
    /// A crawler, link preview, scanner, command-line client or empty agent. In-app browsers are people.
    pub is_bot: bool,
    /// `desktop`, `mobile`, `tablet` or `other` (TVs, consoles, bots and the unrecognised).
    pub device: &'static str,
    /// A family without its version, or `unknown`. A bot gets the one that it claims.
    pub os: &'static str,
    /// A family without its version or edition, or `unknown`. A bot gets the one that it claims.
    pub browser: &'static str,
}

/// Classifies an agent by its first 512 bytes, in time linear in their number.
pub fn classify(user_agent: &str) -> Agent {
    let original = user_agent[..user_agent.floor_char_boundary(MAX_BYTES)].trim();
    let agent = original.to_ascii_lowercase();
    let os = os::family(&agent);
    let is_bot = bot::is_bot(original, &agent);
    Agent {
        is_bot,
        device: if is_bot { device::OTHER } else { device::kind(&agent, os) },
        os: os.unwrap_or(UNKNOWN),
        browser: browser::family(&agent, os).unwrap_or(UNKNOWN),
    }
}

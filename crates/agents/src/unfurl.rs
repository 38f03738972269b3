//! Tells the bots that draw a link's preview in a chat or a feed from all others.

use crate::MAX_BYTES;
use crate::signs::Signs;

static UNFURLERS: Signs<()> = Signs::new(&[(
    (),
    "facebookexternalhit|facebot|twitterbot|linkedinbot|slackbot|slack-imgproxy|discordbot|telegrambot|<whatsapp/|\
     skypeuripreview|microsoftpreview|pinterestbot|redditbot|<mastodon/|<cardyb|vkshare|snap url preview|embedly|iframely|\
     kakaotalk-scrap|line-poker|mattermost-bot|google-pagerenderer|<synapse (bot",
)]);

pub fn is_unfurler(user_agent: &[u8]) -> bool {
    UNFURLERS
        .first(&String::from_utf8_lossy(&user_agent[..user_agent.len().min(MAX_BYTES)]).to_ascii_lowercase())
        .is_some()
}

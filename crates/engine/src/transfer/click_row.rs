//! A row of a click file: its columns, and the click that it stands for.

use std::hash::Hasher;

use brevi_agents::Agent;
use foldhash::HashMap;
use siphasher::sip::SipHasher13;

use super::link_row::Address;
use super::sheet::Layout;
use super::{DateOrder, times};
use crate::clicks::format::Dictionary;
use crate::clicks::{Click, DAILY_TOTAL, Dimension, PERSON};
use crate::ids::{LinkId, WorkspaceId};
use crate::{Engine, slugs};

/// The columns before the dimensions, each with its other names. An export has all but the last.
pub(super) const COLUMNS: [&[&str]; 11] = [
    &["slug"],
    &["time", "timestamp", "date", "datetime", "clicked_at"],
    &["domain"],
    &["bot", "is_bot"],
    &["count"],
    &["visitor"],
    &["visitors"],
    &["id"],
    &["link_id"],
    &["link_now_at"],
    &["user_agent"],
];
/// The `visitor` of a day's total.
pub(super) const TOTAL: &str = "total";
const MAX_COUNT: u32 = 1_000_000_000;
const MAX_AGENTS: usize = 50_000;

/// An exported id has the click's origin, its row's hash if it has no visitor, and digits that make it unique.
pub(super) fn write_id(click: &Click, unique: u64) -> String {
    let row = if click.visitor < PERSON { click.visitor } else { 0 };
    format!("clk_{:x}_{row:x}_{unique:016x}", click.origin)
}

fn parse_id(id: &str) -> Option<(u32, u64)> {
    let numbers = id.strip_prefix("clk_")?.split('_').map(|part| u64::from_str_radix(part, 16).ok());
    match numbers.collect::<Option<Vec<_>>>()?[..] {
        [origin, row @ 0..PERSON, _] => Some((origin.try_into().ok()?, row)),
        _ => None,
    }
}

pub(super) fn layout() -> Layout {
    let names = |dimension: Dimension| match dimension {
        Dimension::Referrer => vec!["referrer", "referer"],
        _ => vec![dimension.name()],
    };
    Layout {
        columns: COLUMNS.map(Vec::from).into_iter().chain(Dimension::shown().map(names)).collect(),
        required: vec![vec![0], vec![1]],
        ..Layout::default()
    }
}

/// An id that stays a click's own whatever else is learnt of it.
pub(super) fn fixed_id(origin: u32, row: u64) -> String {
    format!("clk_{origin:x}_{:x}_0", row % (PERSON - 3) + 2)
}

pub(super) fn id_of(facts: &[&str]) -> String {
    let hash = SipHasher13::new().hash(facts.join("\n").as_bytes());
    fixed_id(hash as u32, hash >> 16)
}

/// A row, from the names of its columns.
pub(super) fn cells<'a>(given: impl IntoIterator<Item = (&'static str, &'a str)>) -> Vec<Option<&'a str>> {
    let names = || COLUMNS.iter().map(|names| names[0]).chain(Dimension::shown().map(Dimension::name));
    let mut cells = Vec::from_iter(names().map(|_| None));
    for (name, text) in given {
        cells[names().position(|known| known == name).expect("it is a column")] = Some(text);
    }
    cells
}

pub(super) fn address(cells: &[Option<&str>]) -> Address {
    Address::new(cells[2], cells[0].unwrap_or_default())
}

/// What names a row's link.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Target {
    /// `None` for the main domain.
    pub host: Option<String>,
    pub slug: String,
    /// An export gives this, since the slug may go to another link.
    pub link: Option<LinkId>,
    /// And the link's own host and slug, if the one above has been removed.
    pub now_at: Option<(Option<String>, String)>,
}

impl Target {
    /// The host and the slug that lead to its link.
    pub(super) fn address(&self) -> (&Option<String>, &String) {
        self.now_at.as_ref().map_or((&self.host, &self.slug), |(host, slug)| (host, slug))
    }
}

pub(super) struct RowReader<'a> {
    pub engine: &'a Engine,
    pub workspace: WorkspaceId,
    pub date_order: Option<DateOrder>,
    pub agents: HashMap<String, Agent>,
}

impl RowReader<'_> {
    /// The click has no link yet.
    pub(super) fn read(
        &mut self,
        cells: &[Option<&str>],
        dictionary: &mut Dictionary,
    ) -> Result<(Target, Click), String> {
        let [slug, time, domain, bot, count, visitor, visitors, id, link, now_at, agent] =
            std::array::from_fn(|index| cells[index].unwrap_or_default());
        if slug.is_empty() {
            return Err("it has no slug".into());
        }
        let slug = self.engine.base_url().slug_within(slug).unwrap_or_else(|| slugs::nfc(slug)).into_owned();
        let host = self.engine.added_host(Some(domain)).map_err(|error| error.message)?;
        let now_at = match now_at.split_once('/') {
            Some((host, slug)) => {
                Some((self.engine.added_host(Some(host)).map_err(|error| error.message)?, slug.into()))
            }
            None => None,
        };
        let second = times::parse(time, self.date_order, times::NOON)?.as_second();
        // A day's grace allows for a local time that came without its offset.
        if !(0..i64::from(self.engine.clock().now().second()) + 86_400).contains(&second) {
            return Err("time is before 1970 or in the future".into());
        }
        let mut click = Click::new(self.workspace, LinkId(0), second as u32);
        click.count = number("count", count, 1, MAX_COUNT)?;
        click.visitor = self.visitor(visitor, &slug, click.day());
        click.visitors =
            number("visitors", visitors, 0, if click.visitor >= PERSON { 0 } else { click.count })?;
        // In a file that has agents, an empty one is a bot's, unless the row says otherwise.
        let agent = cells[COLUMNS.len() - 1].map(|_| self.agent(agent));
        click.is_bot = match bot.to_ascii_lowercase().as_str() {
            "" => agent.is_some_and(|agent| agent.is_bot),
            "true" | "1" | "yes" => true,
            "false" | "0" | "no" => false,
            _ => return Err("bot must be true or false".into()),
        };
        // What is hashed is the meaning and not the spelling, so a file that is saved again is known.
        let mut content = SipHasher13::new();
        [
            slug.as_bytes(),
            &click.count.to_le_bytes(),
            &[click.is_bot.into()],
            id.as_bytes(),
            host.as_deref().unwrap_or_default().as_bytes(),
        ]
        .iter()
        .for_each(|part| content.write(part));
        for (dimension, cell) in Dimension::shown().zip(&cells[COLUMNS.len()..]) {
            let text = match (dimension, cell.filter(|text| !text.is_empty()), agent) {
                (Dimension::Device, None, Some(agent)) => Some(agent.device),
                (Dimension::Os, None, Some(agent)) => Some(agent.os),
                (Dimension::Browser, None, Some(agent)) => Some(agent.browser),
                _ => *cell,
            };
            let Some(text) = text else { continue };
            let value =
                dimension.value(text).map_err(|wanted| format!("{} must be {wanted}", dimension.name()))?;
            click.values[dimension as usize] = dictionary.number(dimension, &value);
            if click.values[dimension as usize] != 0 {
                content.write_u8(dimension as u8);
                content.write(value.as_bytes());
            }
        }
        let hash = content.finish();
        // Beside a visitor, an origin only has to tell apart that visitor's clicks in one second.
        let bits = if id.is_empty() { 14 } else { 32 };
        let (origin, row) = parse_id(id).unwrap_or((hash as u32 >> (32 - bits), hash >> 16));
        click.origin = origin;
        if visitor.is_empty() {
            click.visitor = row.max(DAILY_TOTAL + 1);
        }
        Ok((Target { now_at, host, slug, link: LinkId::parse(link) }, click))
    }

    fn visitor(&self, text: &str, slug: &str, day: u32) -> u64 {
        match (text, u64::from_str_radix(text.strip_prefix('v').unwrap_or_default(), 16)) {
            ("" | TOTAL, _) => DAILY_TOTAL,
            (_, Ok(hash)) if text.len() == 13 => PERSON | hash,
            // Another program's name for a visitor may be an address, so it is hashed with a secret.
            _ => Click::visitor_from(
                self.engine.codec.fingerprint(self.workspace, &format!("{day} {slug} {text}")) as u64,
            ),
        }
    }

    fn agent(&mut self, text: &str) -> Agent {
        let text = &text[..text.floor_char_boundary(512)];
        if self.agents.len() >= MAX_AGENTS {
            self.agents.clear();
        }
        self.agents
            .get(text)
            .copied()
            .unwrap_or_else(|| *self.agents.entry(text.into()).or_insert(brevi_agents::classify(text)))
    }
}

fn number(name: &str, text: &str, default: u32, max: u32) -> Result<u32, String> {
    let number =
        if text.is_empty() { Some(default) } else { text.strip_suffix(".0").unwrap_or(text).parse().ok() };
    number
        .filter(|number| *number <= max)
        .ok_or_else(|| format!("{name} must be a whole number from 0 to {max}, in digits alone"))
}

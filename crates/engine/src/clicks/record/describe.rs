//! Turns a visit into a record: the address into a place and a hash, and the agent into its kind.
//!
//! Headers repeat, so each distinct one is read once and what it came to is remembered.

use std::net::{IpAddr, Ipv6Addr};

use brevi_agents::Agent;
use siphasher::sip::SipHasher13;

use super::buffer::Buffered;
use super::places::Places;
use super::salts::Salts;
use crate::by_text::ByText;
use crate::clicks::Dimension::{self, *};
use crate::clicks::format::{Batch, Dictionary};
use crate::clicks::{Click, DAY, DIMENSIONS};
use crate::destinations::query::SCAN_MARK;

/// When this many agents are remembered, all are forgotten.
const MAX_AGENTS: usize = 50_000;
const CAMPAIGN: [Dimension; 3] = [UtmSource, UtmMedium, UtmCampaign];
const MARKED: [Dimension; 3] = [Alias, Rule, Variant];

/// The numbers that texts have come to in this batch's dictionary.
#[derive(Default)]
struct Numbers {
    referrers: ByText<u16>,
    languages: ByText<u16>,
    /// With whether the query marks a scan.
    queries: ByText<([u16; 3], bool)>,
    marks: ByText<[u16; 3]>,
}

pub(super) struct Describer {
    pub places: Places,
    batch: Batch,
    numbers: Numbers,
    /// The day of the last click, and the hasher that is keyed with its salt.
    salted: Option<(u32, SipHasher13)>,
    /// For each agent, a hash that is the same on every node, and its kind.
    agents: ByText<(u64, usize)>,
    /// Each kind of agent, and the values of a click of that kind once this batch has had one.
    kinds: Vec<(Agent, Option<[u16; DIMENSIONS]>)>,
}

impl Describer {
    pub(super) fn new(places: Places) -> Self {
        let (batch, numbers, agents) = Default::default();
        Self { places, batch, numbers, salted: None, agents, kinds: Vec::new() }
    }

    /// Hands the batch to `send`, and starts the next in its memory.
    pub(super) fn finish_batch(&mut self, send: impl FnOnce(&Batch)) {
        send(&self.batch);
        self.batch.clicks.clear();
        self.batch.dictionary.clear();
        self.numbers.referrers.clear();
        self.numbers.languages.clear();
        self.numbers.queries.clear();
        self.numbers.marks.clear();
        self.kinds.iter_mut().for_each(|(_, values)| *values = None);
        // The salt is asked for again, since another node's may have been adopted.
        self.salted = None;
    }

    /// Each step is a loop of its own, so that its reads of memory overlap.
    pub(super) fn add(&mut self, visits: &[Buffered<'_>], salts: &Salts) -> &Batch {
        let first = self.batch.clicks.len();
        self.add_agents(visits, salts);
        let (Batch { dictionary, clicks }, numbers) = (&mut self.batch, &mut self.numbers);
        let clicks = &mut clicks[first..];
        let mut set = |dimension: Dimension, known: &mut ByText<u16>, texts: Vec<&[u8]>| {
            let read = |index: usize| number(dictionary, dimension, &String::from_utf8_lossy(texts[index]));
            for (click, number) in clicks.iter_mut().zip(known.get_all(texts.iter().copied(), read)) {
                click.values[dimension as usize] = number;
            }
        };
        set(Referrer, &mut numbers.referrers, visits.iter().map(|visit| origin(visit.referrer)).collect());
        set(Language, &mut numbers.languages, visits.iter().map(|visit| visit.language).collect());
        let places = self
            .places
            .locate(visits.iter().map(|visit| (visit.facts.address, visit.facts.country.as_ref())));
        for ((click, visit), [country, city]) in clicks.iter_mut().zip(visits).zip(places) {
            click.values[Country as usize] = dictionary.number(Country, country);
            click.values[City as usize] = dictionary.number(City, city);
            for (index, query) in visit.queries.into_iter().enumerate().filter(|(_, query)| !query.is_empty())
            {
                let is_scan = || query.split(|&byte| byte == b'&').any(|pair| pair == SCAN_MARK.as_bytes());
                let (found, is_scan) =
                    numbers.queries.get_or_insert(query, || (campaign(dictionary, query), is_scan()));
                for (dimension, found) in CAMPAIGN.into_iter().zip(found) {
                    let value = &mut click.values[dimension as usize];
                    *value = if *value == 0 { found } else { *value };
                }
                if is_scan && index == 0 {
                    click.values[Source as usize] = dictionary.number(Source, "qr");
                }
            }
            if !visit.marks.is_empty() {
                let found = numbers.marks.get_or_insert(visit.marks, || {
                    let mut lines = str::from_utf8(visit.marks).unwrap_or_default().split('\n');
                    MARKED.map(|dimension| number(dictionary, dimension, lines.next().unwrap_or_default()))
                });
                MARKED
                    .into_iter()
                    .zip(found)
                    .for_each(|(dimension, found)| click.values[dimension as usize] = found);
            }
        }
        &self.batch
    }

    /// Adds a click for each visit, with its visitor and all that follows from its agent.
    fn add_agents(&mut self, visits: &[Buffered<'_>], salts: &Salts) {
        if self.agents.len() >= MAX_AGENTS {
            self.agents.clear();
        }
        let agents = self.agents.get_all(visits.iter().map(|visit| visit.agent), |index| {
            let agent = brevi_agents::classify(&String::from_utf8_lossy(visits[index].agent));
            let kind = self.kinds.iter().position(|(kind, _)| *kind == agent).unwrap_or_else(|| {
                self.kinds.push((agent, None));
                self.kinds.len() - 1
            });
            (SipHasher13::new().hash(visits[index].agent), kind)
        });
        for (Buffered { facts, .. }, (hash, kind)) in visits.iter().zip(agents) {
            let (agent, values) = &mut self.kinds[kind];
            let values = *values.get_or_insert_with(|| {
                let mut values = [0; DIMENSIONS];
                for (dimension, value) in
                    [(Device, agent.device), (Os, agent.os), (Browser, agent.browser), (Source, "link")]
                {
                    values[dimension as usize] = self.batch.dictionary.number(dimension, value);
                }
                values
            });
            let day = facts.second / DAY;
            let hasher = match self.salted {
                Some((held, hasher)) if held == day => hasher,
                _ => self.salted.insert((day, SipHasher13::new_with_key(&salts.of(day)))).1,
            };
            let address = match facts.address {
                Some(IpAddr::V4(address)) => address.to_ipv6_mapped(),
                Some(IpAddr::V6(address)) => address,
                None => Ipv6Addr::UNSPECIFIED,
            };
            let who = [address.octets(), (u128::from(hash) << 64 | facts.link.0 as u128).to_le_bytes()];
            let (visitor, is_bot) =
                (Click::visitor_from(hasher.hash(who.as_flattened())), agent.is_bot || facts.is_probe);
            self.batch.clicks.push(Click {
                visitor,
                is_bot,
                values,
                ..Click::new(facts.workspace, facts.link, facts.second)
            });
        }
    }
}

/// A referrer without what follows the slash after its host, which plays no part and differs far more.
fn origin(referrer: &[u8]) -> &[u8] {
    let host = referrer.iter().position(|&byte| byte == b':').map_or(0, |colon| colon + "://".len());
    memchr::memchr(b'/', referrer.get(host..).unwrap_or_default())
        .map_or(referrer, |slash| &referrer[..=host + slash])
}

/// Text that is no value of `dimension` is `unknown`.
fn number(dictionary: &mut Dictionary, dimension: Dimension, text: &str) -> u16 {
    dimension.value(text).map_or(0, |value| dictionary.number(dimension, &value))
}

fn campaign(dictionary: &mut Dictionary, query: &[u8]) -> [u16; 3] {
    let mut numbers = [0; 3];
    for (name, value) in form_urlencoded::parse(query) {
        if let Some(index) = CAMPAIGN
            .iter()
            .position(|dimension| dimension.name() == name)
            .filter(|&index| numbers[index] == 0)
        {
            numbers[index] = number(dictionary, CAMPAIGN[index], &value);
        }
    }
    numbers
}

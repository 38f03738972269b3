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

/// When this many agents are remembered, all are forgotten.
const MAX_AGENTS: usize = 50_000;
const CAMPAIGN: [Dimension; 3] = [UtmSource, UtmMedium, UtmCampaign];

/// The numbers that texts have come to in this batch's dictionary.
#[derive(Default)]
struct Numbers {
    referrers: ByText<u16>,
    languages: ByText<u16>,
    queries: ByText<[u16; 3]>,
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
        self.kinds.iter_mut().for_each(|(_, values)| *values = None);
        // The salt is asked for again, since another node's may have been adopted.
        self.salted = None;
    }

    #[inline]
    pub(super) fn add(&mut self, visit: &Buffered<'_>, salts: &Salts) -> &Batch {
        let (facts, day) = (visit.facts, visit.facts.second / DAY);
        let (agent, is_bot, mut values) = self.of_agent(visit.agent);
        let (dictionary, numbers) = (&mut self.batch.dictionary, &mut self.numbers);
        let (country, city) = self.places.locate(facts.address, facts.country.as_ref());
        values[Country as usize] = dictionary.number(Country, country);
        values[City as usize] = dictionary.number(City, city);
        // What follows the slash after the host plays no part, and differs far more.
        let origin = memchr::memchr(b'/', visit.referrer.get("https://".len()..).unwrap_or_default());
        let origin = origin.map_or(visit.referrer, |slash| &visit.referrer[.."https://".len() + slash + 1]);
        for (dimension, numbers, text) in
            [(Referrer, &mut numbers.referrers, origin), (Language, &mut numbers.languages, visit.language)]
        {
            values[dimension as usize] = *numbers
                .get_or_insert(text, || number(dictionary, dimension, &String::from_utf8_lossy(text)));
        }
        for query in visit.queries.into_iter().filter(|query| !query.is_empty()) {
            for (dimension, found) in CAMPAIGN
                .into_iter()
                .zip(*numbers.queries.get_or_insert(query, || campaign(dictionary, query)))
            {
                let value = &mut values[dimension as usize];
                *value = if *value == 0 { found } else { *value };
            }
        }
        let address = match facts.address {
            Some(IpAddr::V4(address)) => address.to_ipv6_mapped(),
            Some(IpAddr::V6(address)) => address,
            None => Ipv6Addr::UNSPECIFIED,
        };
        let who = [address.octets(), (u128::from(agent) << 64 | facts.link.0 as u128).to_le_bytes()];
        let hasher = match self.salted {
            Some((held, hasher)) if held == day => hasher,
            _ => self.salted.insert((day, SipHasher13::new_with_key(&salts.of(day)))).1,
        };
        self.batch.clicks.push(Click {
            visitor: Click::visitor_from(hasher.hash(who.as_flattened())),
            is_bot: is_bot || facts.is_probe,
            values,
            ..Click::new(facts.workspace, facts.link, facts.second)
        });
        &self.batch
    }

    /// The agent's hash, whether it is a bot, and the values that follow from it alone.
    #[inline]
    fn of_agent(&mut self, text: &[u8]) -> (u64, bool, [u16; DIMENSIONS]) {
        if self.agents.len() >= MAX_AGENTS {
            self.agents.clear();
        }
        let &mut (hash, kind) = self.agents.get_or_insert(text, || {
            let agent = brevi_agents::classify(&String::from_utf8_lossy(text));
            let kind = self.kinds.iter().position(|(kind, _)| *kind == agent).unwrap_or_else(|| {
                self.kinds.push((agent, None));
                self.kinds.len() - 1
            });
            (SipHasher13::new().hash(text), kind)
        });
        let (agent, values) = &mut self.kinds[kind];
        let values = values.get_or_insert_with(|| {
            let mut values = [0; DIMENSIONS];
            for (dimension, value) in
                [(Device, agent.device), (Os, agent.os), (Browser, agent.browser), (Source, "link")]
            {
                values[dimension as usize] = self.batch.dictionary.number(dimension, value);
            }
            values
        });
        (hash, agent.is_bot, *values)
    }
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

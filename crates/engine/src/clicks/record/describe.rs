//! Turns a visit into a record: the address into a place and a hash, and the agent into its kind.

use std::hash::Hasher;
use std::net::{IpAddr, Ipv6Addr};

use brevi_agents::Agent;
use foldhash::HashMap;
use siphasher::sip::SipHasher13;

use super::buffer::Buffered;
use super::places::Places;
use super::salts::Salts;
use crate::clicks::Dimension::{self, *};
use crate::clicks::format::Batch;
use crate::clicks::{Click, DAY, DIMENSIONS};

/// When this many agents are remembered, all are forgotten.
const MAX_AGENTS: usize = 50_000;

pub(super) struct Describer {
    pub places: Places,
    batch: Batch,
    /// The day of the last click, and the hasher that is keyed with its salt.
    salted: Option<(u32, SipHasher13)>,
    /// Each agent's kind, by the agent's hash. There are far fewer kinds than agents.
    agents: HashMap<u64, usize>,
    /// Each kind, and the values of a click of that kind once this batch has had one.
    kinds: Vec<(Agent, Option<[u16; DIMENSIONS]>)>,
}

impl Describer {
    pub(super) fn new(places: Places) -> Self {
        Self { places, batch: Batch::default(), salted: None, agents: HashMap::default(), kinds: Vec::new() }
    }

    pub(super) fn take_batch(&mut self) -> Batch {
        // The salt is asked for again, since another node's may have been adopted.
        self.salted = None;
        self.kinds.iter_mut().for_each(|(_, values)| *values = None);
        let clicks = Vec::with_capacity(self.batch.clicks.len());
        std::mem::replace(&mut self.batch, Batch { clicks, ..Batch::default() })
    }

    pub(super) fn add(&mut self, visit: &Buffered<'_>, salts: &Salts) -> &Batch {
        let (facts, day) = (visit.facts, visit.facts.second / DAY);
        let mut hasher = match self.salted {
            Some((held, hasher)) if held == day => hasher,
            _ => self.salted.insert((day, SipHasher13::new_with_key(&salts.of(day)))).1,
        };
        let agent = hasher.hash(visit.agent);
        let address = match facts.address {
            Some(IpAddr::V4(address)) => address.to_ipv6_mapped(),
            Some(IpAddr::V6(address)) => address,
            None => Ipv6Addr::UNSPECIFIED,
        };
        let bits = address.to_bits();
        [agent, facts.link.0 as u64, (bits >> 64) as u64, bits as u64]
            .into_iter()
            .for_each(|word| hasher.write_u64(word));

        let (is_bot, mut values) = self.of_agent(agent, visit.agent);
        let dictionary = &mut self.batch.dictionary;
        let (country, city) = self.places.locate(facts.address, facts.country.as_ref());
        values[Country as usize] = dictionary.number(Country, country);
        values[City as usize] = dictionary.number(City, city);
        let mut set = |dimension: Dimension, text: &str| {
            let value = &mut values[dimension as usize];
            if let (0, Ok(text)) = (*value, dimension.value(text)) {
                *value = dictionary.number(dimension, &text);
            }
        };
        set(Referrer, &String::from_utf8_lossy(visit.referrer));
        set(Language, &String::from_utf8_lossy(visit.language));
        for (name, value) in visit.queries.into_iter().flat_map(form_urlencoded::parse) {
            if let Some(dimension) =
                [UtmSource, UtmMedium, UtmCampaign].into_iter().find(|dimension| dimension.name() == name)
            {
                set(dimension, &value);
            }
        }
        self.batch.clicks.push(Click {
            visitor: Click::visitor_from(hasher.finish()),
            is_bot: is_bot || facts.is_probe,
            values,
            ..Click::new(facts.workspace, facts.link, facts.second)
        });
        &self.batch
    }

    /// Whether the agent is a bot, and the values that follow from it alone.
    fn of_agent(&mut self, hash: u64, text: &[u8]) -> (bool, [u16; DIMENSIONS]) {
        if self.agents.len() >= MAX_AGENTS {
            self.agents.clear();
        }
        let kind = self.agents.entry(hash).or_insert_with(|| {
            let agent = brevi_agents::classify(&String::from_utf8_lossy(text));
            self.kinds.iter().position(|(kind, _)| *kind == agent).unwrap_or_else(|| {
                self.kinds.push((agent, None));
                self.kinds.len() - 1
            })
        });
        let (agent, values) = &mut self.kinds[*kind];
        let values = values.get_or_insert_with(|| {
            let mut values = [0; DIMENSIONS];
            for (dimension, value) in
                [(Device, agent.device), (Os, agent.os), (Browser, agent.browser), (Source, "link")]
            {
                values[dimension as usize] = self.batch.dictionary.number(dimension, value);
            }
            values
        });
        (agent.is_bot, *values)
    }
}

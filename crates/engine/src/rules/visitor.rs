//! What rules can ask of a visitor. Each answer is worked out when a rule first needs it.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::hash::Hasher;

use brevi_agents::Agent;
use siphasher::sip::SipHasher13;

use crate::access::network;
use crate::by_text::ByText;
use crate::clicks::Dimension::{self, *};
use crate::clicks::UNKNOWN;
use crate::ids::LinkId;
use crate::{Engine, Result, Time, Visit};

pub(crate) const TRAITS: [Dimension; 6] = [Country, Device, Os, Browser, Language, Referrer];
/// When a thread remembers this many agents, it forgets them all.
const MAX_AGENTS: usize = 20_000;

thread_local!(static AGENTS: RefCell<ByText<Agent>> = RefCell::default());

pub(crate) struct Visitor<'a> {
    engine: &'a Engine,
    pub visit: &'a Visit<'a>,
    pub now: Time,
    agent: OnceCell<Agent>,
    traits: [OnceCell<Cow<'a, str>>; TRAITS.len()],
}

impl<'a> Visitor<'a> {
    #[inline]
    pub(crate) fn new(engine: &'a Engine, visit: &'a Visit<'a>, now: Time) -> Self {
        Self { engine, visit, now, agent: OnceCell::new(), traits: Default::default() }
    }

    /// Takes `text` for the trait at `index`, whatever the visit says.
    pub(crate) fn assume(&self, index: usize, text: &str) -> Result<()> {
        let name = TRAITS[index].name();
        let value = super::check::spell(TRAITS[index], text)
            .map_err(|wanted| crate::Error::invalid(name, format!("{name} must be {wanted}")))?;
        self.traits[index].get_or_init(|| value.into());
        Ok(())
    }

    pub(crate) fn agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            AGENTS.with_borrow_mut(|agents| {
                if agents.len() >= MAX_AGENTS {
                    agents.clear();
                }
                agents.get_or_insert(self.visit.agent, || {
                    brevi_agents::classify(&String::from_utf8_lossy(self.visit.agent))
                })
            })
        })
    }

    /// The value of the trait at `index` of [`TRAITS`]. A language keeps its region.
    #[inline]
    pub(crate) fn value(&self, index: usize) -> &str {
        let text = |bytes| str::from_utf8(bytes).unwrap_or("?");
        self.traits[index].get_or_init(|| match TRAITS[index] {
            Country => match &self.visit.country {
                Some(told) => text(told).into(),
                None => self
                    .visit
                    .address
                    .and_then(|address| self.engine.recorder.atlas.country(address))
                    .unwrap_or(UNKNOWN.into()),
            },
            Device => self.agent().device.into(),
            Os => self.agent().os.into(),
            Browser => self.agent().browser.into(),
            Language => text(self.visit.language)
                .split([',', ';'])
                .map(str::trim)
                .next()
                .filter(|tag| tag.len() > 1)
                .unwrap_or(UNKNOWN)
                .into(),
            _ => Referrer.value(text(self.visit.referrer)).unwrap_or(UNKNOWN.into()),
        })
    }

    /// A number that stays the same for one network, agent and link, on every node and every day.
    /// It needs no cookie, and is never stored.
    pub(crate) fn lot(&self, link: LinkId) -> u32 {
        let mut hasher = SipHasher13::new_with_keys(self.engine.lot_key, link.0 as u64);
        hasher.write(&self.visit.address.map_or(0, |address| network(address).1).to_le_bytes());
        hasher.write(self.visit.agent);
        hasher.finish() as u32
    }
}

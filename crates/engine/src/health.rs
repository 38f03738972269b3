//! How this process finds the services that it works with. It names no host.

use serde::Serialize;

use crate::{Engine, Storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    Up,
    /// A replica that answers, and is more than about a second behind.
    Lagging,
    Down,
}

#[derive(Serialize)]
pub struct Health {
    database: Condition,
    /// The rest is there only for the services that the settings name.
    #[serde(skip_serializing_if = "Option::is_none")]
    breaker: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    replicas: Vec<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    valkey: Option<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rabbitmq: Option<Condition>,
}

impl Health {
    pub fn is_whole(&self) -> bool {
        let mut all = self.replicas.iter().chain([&self.database]).chain(&self.valkey).chain(&self.rabbitmq);
        all.all(|condition| *condition == Condition::Up) && self.breaker != Some("open")
    }
}

impl Engine {
    pub fn health(&self) -> Health {
        let condition = |is_up| if is_up { Condition::Up } else { Condition::Down };
        Health {
            database: condition(self.is_in_touch()),
            breaker: match &self.config.storage {
                Storage::Folder(_) => None,
                Storage::Postgres(url) => Some(if url.is_breaker_open() { "open" } else { "closed" }),
            },
            replicas: self.replicas.conditions(),
            valkey: self.valkey.as_ref().map(|valkey| condition(valkey.is_up())),
            rabbitmq: self.broker.as_ref().map(|broker| condition(broker.is_up())),
        }
    }
}

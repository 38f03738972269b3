//! Signs of a missing setting, each logged once and then shown to admins.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schema(as = WarningCode)]
pub enum Warning {
    UntrustedProxy,
    NoForwardedAddress,
}

const ALL: [Warning; 2] = [Warning::UntrustedProxy, Warning::NoForwardedAddress];

impl Warning {
    pub fn message(self) -> &'static str {
        match self {
            Self::UntrustedProxy => {
                "visits come through a proxy that is not trusted, so visitors cannot be told apart or placed; \
                 add its address or range, or `cloudflare`, to BREVI_TRUSTED_PROXIES"
            }
            Self::NoForwardedAddress => {
                "a proxy in BREVI_TRUSTED_PROXIES does not pass on visitors' addresses, so they cannot be told \
                 apart or placed; have it set the X-Forwarded-For header"
            }
        }
    }
}

#[derive(Default)]
pub struct Warnings([AtomicBool; ALL.len()]);

impl Warnings {
    pub fn raise(&self, warning: Warning) {
        let is_raised = &self.0[warning as usize];
        if !is_raised.load(Relaxed) && !is_raised.swap(true, Relaxed) {
            tracing::warn!("{}", warning.message());
        }
    }

    pub fn raised(&self) -> impl Iterator<Item = Warning> {
        ALL.into_iter().filter(|warning| self.0[*warning as usize].load(Relaxed))
    }
}

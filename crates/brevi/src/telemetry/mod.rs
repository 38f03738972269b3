//! What a server tells its operator: logs, metrics and traces.

pub mod logs;
pub mod metrics;
pub mod record;
pub mod traces;

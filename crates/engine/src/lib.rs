//! Brevi itself: a folder for each feature, holding its rules and its SQL.
//!
//! Every protocol goes through [`Engine`], so no adapter can skip a validation or a permission
//! check. Nothing here knows of HTTP.

mod abuse;
mod access;
mod accounts;
mod admin;
mod anonymous;
mod base_url;
mod broker;
mod by_text;
mod certificates;
mod changes;
mod checks;
mod clicks;
mod clock;
mod codes;
mod config;
mod cursor;
mod destinations;
mod doctor;
mod domains;
mod encryption;
mod engine;
mod erasure;
mod error;
mod fetch;
mod health;
mod heavy;
mod idempotency;
mod ids;
mod instance;
mod lead;
mod limits;
mod links;
mod listing;
mod mail;
mod named;
mod outage;
mod plans;
mod readings;
mod resolve;
mod retention;
mod rules;
mod secrets;
mod signin;
mod slugs;
mod stats;
mod store;
#[cfg(test)]
mod tests;
mod text;
mod top;
mod traces;
mod transfer;
mod upkeep;
mod valkey;
mod webhooks;
mod workspaces;

pub use abuse::{
    AbuseConfig, Account, Complaint, Decision, Entry, EntryQuery, FeedSource, Flag, Judgement, NewEntries,
    NewReport, Overview, Reason, ReportedLink, Source, Suspect,
};
pub use access::{Caller, Credentials, MemberRole, Origin, Permission, Purpose, Role};
pub use accounts::{ApiKey, KeyRequest, NewKey, Profile, Provision, Provisioned, User, UserPatch, UserQuery};
pub use admin::{InstanceSettings, Totals};
pub use anonymous::{
    AnonymousLink, AnonymousPatch, AnonymousSettings, Captcha, CaptchaConfig, NewAnonymousLink, Turnstile,
};
pub use base_url::BaseUrl;
pub use brevi_sql::PostgresUrl;
pub use broker::{AmqpUrl, DeadLetter};
pub use certificates::{AcmeConfig, TlsConfig};
pub use changes::{AuditEntry, AuditQuery};
pub use clock::{Clock, Time};
pub use codes::{Alphabet, CodePool};
pub use config::Config;
pub use doctor::{Checkup, Finding, Verdict};
pub use domains::{Domain, DomainPatch, NewDomain};
pub use encryption::{EncryptionKey, Keyring};
pub use engine::Engine;
pub use error::{Code, Error, Result};
pub use health::Health;
pub use heavy::aside;
pub use idempotency::IdempotencyKey;
pub use limits::{Headroom, Rate};
pub use links::{
    Availability, BulkEdit, Created, Link, LinkPatch, LinkQuery, MAX_BULK_LINKS, Match, NewLink,
    NumberedQuery, Order, Precondition, QrFormat, QrQuery, Retagged, SlugOnDomain, SocialPreview, Sort,
    Status, Tag, TagRename, Utm, UtmPreset,
};
pub use listing::{Page, Paging};
pub use mail::{Notice, Sender, SmtpUrl};
pub use plans::{Limits, LimitsPatch, Plan};
pub use readings::Reading;
pub use resolve::{
    Alert, Answer, DraftVisit, Ending, Explanation, Form, Gate, Persona, Preview, Redirect, Refusal, Visit,
};
pub use rules::shlink as shlink_rules;
pub use signin::{
    Challenge, Confirmation, EmailAddress, Issuer, Login, NewAccount, OidcConfig, OidcOutcome, OidcStart,
    PasswordChange, RecoveryCodes, Redemption, ResetLink, SESSION_LIFETIME, Session, Setup, SignedIn,
    TotpCode, TotpSecret, WaysIn,
};
pub use slugs::is_route;
pub use stats::{
    ClickFilter, ClickPage, ClickQuery, ClickView, DimensionFilters, Interval, LiveClicks, LiveUpdate, Share,
    SharedLink, SparklineQuery, Sparklines, Stats, StatsQuery, UnknownSlugList,
};
pub use store::{BackupSchedule, Storage, copy_to_postgres};
pub use transfer::{
    ClickExport, DateOrder, Field, Format, ImportJob, ImportOptions, ImportReport, LinkExport,
    LinkImportOptions, LinkImportReport, Problem, Supply, Upload,
};
pub use valkey::ValkeyUrl;
pub use webhooks::{Delivery, DeliveryDetail, DeliveryQuery, MadeWebhook, NewWebhook, Webhook, WebhookPatch};
pub use workspaces::{
    Invitation, InvitationPreview, InvitationToken, Member, MemberInvitation, MemberPatch, NewInvitation,
    Usage, UserInvitation, Workspace, WorkspaceName, WorkspaceQuery, WorkspaceSettings,
};

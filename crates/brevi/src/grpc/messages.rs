//! Turns gRPC's messages into the engine's requests, and its replies into messages.

use std::time::Duration;

use brevi_engine::{
    ClickView, Created, Error, Link, LinkPatch, LinkQuery, MAX_BULK_LINKS, NewLink, Precondition, Sort, Stats,
};
use jiff::Timestamp;
use prost::Message;

use super::pb;

/// Protobuf cannot tell a default from nothing.
pub fn given<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

pub fn time(field: &str, seconds: i64) -> Result<Option<Timestamp>, Error> {
    let time = given(seconds).map(Timestamp::from_second).transpose();
    time.map_err(|_| Error::invalid(field, format!("{field} must be in seconds since 1970")))
}

/// One of the names that REST takes too.
pub fn choice<T: serde::de::DeserializeOwned>(field: &str, name: String) -> Result<Option<T>, Error> {
    given(name)
        .map(|name| serde_json::from_value(name.into()))
        .transpose()
        .map_err(|error| Error::invalid(field, format!("{field}: {error}")))
}

pub fn precondition(version: i64) -> Precondition {
    Precondition { versions: given(version).map(|version| vec![version]) }
}

fn seconds(time: Option<Timestamp>) -> i64 {
    time.map_or(0, Timestamp::as_second)
}

/// Counts a batch's items without building them, since an empty one takes two bytes to send and hundreds to hold.
pub fn has_too_many_items(frame: &[u8]) -> bool {
    #[derive(Message)]
    struct Batch {
        #[prost(message, repeated, tag = 1)]
        requests: Vec<()>,
    }
    // What is read before a fault counts too, since the fault may lie past the end of the first message.
    let mut batch = Batch::default();
    let _ = batch.merge(frame.get(5..).unwrap_or_default());
    batch.requests.len() > MAX_BULK_LINKS
}

impl TryFrom<pb::CreateShortUrlRequest> for NewLink {
    type Error = Error;

    fn try_from(request: pb::CreateShortUrlRequest) -> Result<Self, Error> {
        let ttl = u64::try_from(request.ttl_seconds)
            .map_err(|_| Error::invalid("ttl_seconds", "ttl_seconds cannot be negative"))?;
        Ok(Self {
            url: request.original_url,
            slug: given(request.custom_slug),
            lifetime: given(ttl).map(Duration::from_secs),
            permanent: given(request.is_permanent),
            domain: given(request.domain),
            title: given(request.title),
            tags: given(request.tags),
            password: given(request.password).map(Into::into),
            max_clicks: given(request.max_clicks),
            reuse: request.always_new.then_some(false),
            ..Self::default()
        })
    }
}

impl TryFrom<pb::UpdateShortUrlRequest> for LinkPatch {
    type Error = Error;

    fn try_from(request: pb::UpdateShortUrlRequest) -> Result<Self, Error> {
        Ok(Self {
            url: request.original_url.map(Some),
            slug: request.new_slug.map(Some),
            expires_at: request.expires_at.map(|seconds| time("expires_at", seconds)).transpose()?,
            permanent: request.is_permanent.map(Some),
            disabled: request.is_disabled.map(Some),
            title: request.title.map(given),
            tags: request.tags.map(|tags| Some(tags.names)),
            password: request.password.map(|password| given(password).map(Into::into)),
            max_clicks: request.max_clicks.map(given),
            ..Self::default()
        })
    }
}

impl TryFrom<pb::ListShortUrlsRequest> for LinkQuery {
    type Error = Error;

    fn try_from(request: pb::ListShortUrlsRequest) -> Result<Self, Error> {
        Ok(Self {
            limit: given(request.page_size as usize),
            cursor: given(request.page_token),
            q: given(request.query),
            tag: given(request.tag),
            domain: given(request.domain),
            status: choice("status", request.status)?,
            sort: request.most_clicked_first.then_some(Sort::Clicks),
            ..Self::default()
        })
    }
}

impl From<Created> for pb::CreateShortUrlResponse {
    fn from(Created { link, is_reused, .. }: Created) -> Self {
        let pb::ShortUrl { short_url, slug, created_at, expires_at, id, .. } = link.into();
        Self { short_url, slug, created_at, expires_at, id, is_reused }
    }
}

impl From<Link> for pb::ShortUrl {
    fn from(link: Link) -> Self {
        Self {
            id: link.id,
            short_url: link.short_url,
            domain: link.domain,
            slug: link.slug,
            original_url: link.url,
            title: link.title.unwrap_or_default(),
            tags: link.tags,
            status: link.status.as_str().into(),
            created_at: link.created_at.as_second(),
            expires_at: seconds(link.expires_at),
            click_count: link.clicks as i64,
            is_permanent: link.permanent,
            has_password: link.has_password,
            max_clicks: link.max_clicks.unwrap_or(0),
            version: link.version,
        }
    }
}

impl From<Stats> for pb::GetUsageStatsResponse {
    fn from(Stats { figures, by, .. }: Stats) -> Self {
        let series = figures.series.iter().map(|point| pb::Point {
            start_time: seconds(point.start.parse().ok()),
            click_count: point.clicks as i64,
        });
        let breakdowns = by.into_iter().map(|(dimension, rows)| {
            let rows = rows
                .into_iter()
                .map(|row| pb::BreakdownRow { value: row.value, click_count: row.clicks as i64 });
            (dimension.into(), pb::Breakdown { rows: rows.collect() })
        });
        Self {
            click_count: figures.clicks as i64,
            visitor_count: figures.visitors as i64,
            bot_count: figures.bots as i64,
            series: series.collect(),
            breakdowns: breakdowns.collect(),
        }
    }
}

impl From<ClickView> for pb::Click {
    fn from(ClickView { time, link_id, domain, slug, bot, values, .. }: ClickView) -> Self {
        let dimensions = values.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Self { time: seconds(time.parse().ok()), link_id, domain, slug, is_bot: bot, dimensions }
    }
}

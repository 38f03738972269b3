//! The parameters that say which clicks are meant, in every query about them.

use std::collections::BTreeMap;
use std::sync::Arc;

use brevi_sql::values;
use foldhash::HashSet;
use serde::Deserialize;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::{IntoParams, PartialSchema};

use super::entrances::Entrance;
use super::period::Period;
use crate::clicks::{Dimension, Links, Selection};
use crate::text::check_line;
use crate::{Caller, Engine, Error, Permission, Result, links, slugs};

/// Every filter that is given must hold. With none, it is the whole workspace, for all time.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ClickFilter {
    /// A link's id.
    pub link: Option<String>,
    /// The links that have this tag now.
    pub tag: Option<String>,
    /// The domain that was visited.
    pub domain: Option<String>,
    /// The exact slug or alias that was visited.
    pub slug: Option<String>,
    /// The first day, as `2026-03-10`, or the first instant, in RFC 3339.
    pub from: Option<String>,
    /// The last day, or the first instant that is left out.
    pub to: Option<String>,
    /// The IANA time zone that days are cut in and times are shown in. UTC by default.
    pub tz: Option<String>,
    /// A value for any of the dimensions, by name.
    #[serde(flatten)]
    #[param(ignore)]
    pub dimensions: BTreeMap<String, String>,
}

/// Describes [`ClickFilter::dimensions`] for OpenAPI.
pub struct DimensionFilters;

impl IntoParams for DimensionFilters {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let parameter = |dimension: Dimension| {
            let builder = ParameterBuilder::new().name(dimension.name()).parameter_in(ParameterIn::Query);
            builder.description(Some("Only clicks with this value")).schema(Some(String::schema())).build()
        };
        Dimension::shown().map(parameter).collect()
    }
}

fn dimension_filter((name, text): (String, String)) -> Result<(Dimension, String)> {
    let Some(dimension) = Dimension::shown().find(|dimension| dimension.name() == name) else {
        let (name, known) =
            (format!("{name:.100}"), Vec::from_iter(Dimension::shown().map(Dimension::name)).join(", "));
        return Err(Error::invalid(
            &name,
            format!("there is no parameter `{name}`; the dimensions are slug, {known}"),
        ));
    };
    let value =
        dimension.value(&text).map_err(|wanted| Error::invalid(&name, format!("{name} must be {wanted}")))?;
    Ok((dimension, value.into_owned()))
}

impl Engine {
    /// Checks `filter`, and finds the links that it means. Deleted links are among them. The caller
    /// comes back in the workspace that those are in.
    pub(crate) async fn select(
        self: &Arc<Self>,
        caller: &Caller,
        filter: ClickFilter,
    ) -> Result<(Caller, Selection, Period)> {
        caller.require(Permission::ReadStats)?;
        let ClickFilter { link, tag, domain, slug, from, to, tz, dimensions } = filter;
        let period = Period::parse(from.as_deref(), to.as_deref(), tz.as_deref())?;
        let filters = dimensions.into_iter().map(dimension_filter).collect::<Result<_>>()?;
        for (field, text) in [("tag", &tag), ("slug", &slug)] {
            check_line(field, text.as_deref().unwrap_or_default(), 2000)?;
        }
        let host = domain.map(|domain| self.added_host(Some(&domain))).transpose()?;
        let (caller, link) = match link {
            Some(id) => self
                .find_link(caller, &id, Permission::ReadStats)
                .await
                .map(|(caller, link)| (caller, Some(link)))?,
            None => (caller.clone(), None),
        };
        let workspace = caller.workspace;
        let links = self.read(move |engine, sql| {
            let tagged = tag.map(|tag| links::tagged(sql, workspace, tag.trim())).transpose()?;
            let known = "SELECT id FROM domains WHERE workspace_id = $1 AND host = $2";
            if let Some(Some(host)) = &host
                && sql.all(known, &values![workspace, host.as_str()], |_| Ok(()))?.is_empty()
            {
                return Err(Error::unusable_domain());
            }
            let (named, exclusions) = engine.entered_by(
                sql,
                workspace,
                link,
                Entrance { slug: slug.map(|slug| slugs::nfc(&slug).into_owned()), host },
            )?;
            let sets =
                [link.map(|link| vec![link]), named, tagged].into_iter().flatten().map(HashSet::from_iter);
            Ok((sets.reduce(|some, others| &some & &others).map_or(Links::All, Links::only), exclusions))
        });
        let ((links, exclusions), withheld) = (links.await?, self.withheld(&caller, 0).await?);
        Ok((
            caller,
            Selection {
                workspace,
                links,
                seconds: period.seconds(),
                withheld,
                exclusions,
                counts_bots: false,
                filters,
            },
            period,
        ))
    }
}

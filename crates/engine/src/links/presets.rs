//! A workspace's saved sets of UTM parameters.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::changes::{Change, Kind};
use crate::error::damaged;
use crate::idempotency::Replayable;
use crate::ids::WorkspaceId;
use crate::text::check_line;
use crate::{Caller, Code, Engine, Error, NewLink, Page, Permission, Result, destinations};

const MAX_PRESETS: usize = 200;

/// Each is up to 200 characters.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Utm {
    utm_source: Option<String>,
    utm_medium: Option<String>,
    utm_campaign: Option<String>,
    utm_term: Option<String>,
    utm_content: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct UtmPreset {
    name: String,
    parameters: Utm,
}

impl Replayable for UtmPreset {}

impl Utm {
    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let values =
            [&self.utm_source, &self.utm_medium, &self.utm_campaign, &self.utm_term, &self.utm_content];
        let names = ["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"];
        names.into_iter().zip(values).filter_map(|(name, value)| {
            Some((name, value.as_deref().map(str::trim).filter(|value| !value.is_empty())?))
        })
    }

    fn query(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(self.pairs()).finish()
    }
}

pub(super) fn all(sql: &Sql, workspace: WorkspaceId) -> Result<Vec<UtmPreset>> {
    Ok(sql.all(
        "SELECT name, parameters FROM utm_presets WHERE workspace_id = $1 ORDER BY name",
        &values![workspace],
        |row| {
            Ok(UtmPreset {
                name: row.get(0)?,
                parameters: serde_json::from_str(row.get(1)?).map_err(damaged)?,
            })
        },
    )?)
}

/// Adds the parameters of the preset that `link` names to its `url` and its rules, in place of any of their names.
pub(super) fn apply(presets: &[UtmPreset], link: &mut NewLink) -> Result<()> {
    let Some(name) = &link.utm_preset else { return Ok(()) };
    let preset = presets.iter().find(|preset| preset.name == name.trim());
    let preset = preset
        .ok_or_else(|| Error::invalid("utm_preset", "this workspace has no UTM preset of that name"))?;
    let (query, in_rules) =
        (preset.parameters.query(), link.rules.iter_mut().flatten().flat_map(|rule| rule.urls_mut()));
    for url in std::iter::once(&mut link.url).chain(in_rules) {
        // A bad one is refused later, under its own field.
        if let Ok(parsed) = destinations::normalise(url) {
            *url = destinations::query::merge(parsed.as_str(), &query).unwrap_or(parsed.into());
        }
    }
    Ok(())
}

impl Engine {
    pub async fn utm_presets(self: &Arc<Self>, caller: &Caller) -> Result<Page<UtmPreset>> {
        caller.require(Permission::ReadLinks)?;
        let workspace = caller.workspace;
        self.read(move |_, sql| Ok(Page { items: all(sql, workspace)?, next_cursor: None })).await
    }

    /// Links that were made with it do not change.
    pub async fn set_utm_preset(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        parameters: Utm,
    ) -> Result<UtmPreset> {
        caller.require(Permission::ChangeLinks)?;
        let name = name.trim().to_owned();
        check_line("name", &name, 100)?;
        parameters.pairs().try_for_each(|(field, value)| check_line(field, value, 200))?;
        if name.is_empty() || parameters.pairs().next().is_none() {
            return Err(Error::new(Code::InvalidRequest, "a preset needs a name and at least one parameter"));
        }
        self.change(caller, UtmPreset { name, parameters }, |engine, sql, caller, new| {
            let presets = all(sql, caller.workspace)?;
            let old = presets.iter().find(|preset| preset.name == new.name);
            if old.is_none() && presets.len() >= MAX_PRESETS {
                return Err(Error::new(Code::QuotaExceeded, format!("a workspace has at most {MAX_PRESETS} presets; delete some")));
            }
            sql.execute(
                "INSERT INTO utm_presets (workspace_id, name, parameters) VALUES ($1, $2, $3) ON CONFLICT (workspace_id, name) DO UPDATE SET parameters = $3",
                &values![caller.workspace, new.name.as_str(), serde_json::json!(new.parameters).to_string().as_str()],
            )?;
            engine.log(sql, Change::new(Kind::PresetSet, caller.actor()).within(caller.workspace).values(old, &new)).map(|()| new)
        })
        .await
    }

    pub async fn delete_utm_preset(self: &Arc<Self>, caller: &Caller, name: String) -> Result<()> {
        caller.require(Permission::ChangeLinks)?;
        self.change(caller, ("delete preset", name), |engine, sql, caller, (_, name)| {
            let old = all(sql, caller.workspace)?.into_iter().find(|preset| preset.name == name);
            let old = old.ok_or_else(|| Error::new(Code::NotFound, "this workspace has no such preset"))?;
            sql.execute(
                "DELETE FROM utm_presets WHERE workspace_id = $1 AND name = $2",
                &values![caller.workspace, name.as_str()],
            )?;
            engine.log(
                sql,
                Change::new(Kind::PresetDeleted, caller.actor()).within(caller.workspace).values(old, ()),
            )
        })
        .await
    }
}

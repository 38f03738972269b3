//! Lists the rows of a table a page at a time, newest first.

use brevi_sql::{Row, Sql, Value};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Result;
use crate::cursor::{self, check_limit};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Null on the last page.
    #[schema(required)]
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    pub(crate) fn try_map<U>(self, change: impl FnMut(T) -> Result<U>) -> Result<Page<U>> {
        Ok(Page {
            items: self.items.into_iter().map(change).collect::<Result<_>>()?,
            next_cursor: self.next_cursor,
        })
    }
}

/// A `SELECT` whose first column is a unique number that the rows are sorted by.
pub(crate) struct Listing<'a> {
    select: &'a str,
    conditions: Vec<String>,
    params: Vec<Value<'a>>,
}

impl<'a> Listing<'a> {
    pub(crate) fn new(select: &'a str) -> Self {
        Self { select, conditions: Vec::new(), params: Vec::new() }
    }

    /// Adds `condition`, in which `?` stands for `value`, unless that is `None`.
    pub(crate) fn with(mut self, condition: &str, value: impl Into<Value<'a>>) -> Self {
        let value = value.into();
        if value != Value::Null {
            self.params.push(value);
            self.conditions.push(condition.replace('?', &format!("${}", self.params.len())));
        }
        self
    }

    /// Adds a condition that has no parameter, if there is one.
    pub(crate) fn only(mut self, condition: Option<&str>) -> Self {
        self.conditions.extend(condition.map(str::to_owned));
        self
    }

    /// Keeps the rows in whose `column` the text of a [`pattern`] occurs.
    pub(crate) fn containing(self, column: &str, pattern: Option<&'a str>) -> Self {
        self.with(&format!("{column} LIKE ? ESCAPE '!'"), pattern)
    }

    pub(crate) fn page<T>(
        self,
        sql: &Sql,
        paging: &Paging,
        mut read: impl FnMut(Row<'_>) -> Result<T, brevi_sql::Error>,
    ) -> Result<Page<T>> {
        let (limit, select) = (check_limit(paging.limit, 50)?, self.select);
        let [below] = paging.cursor.as_deref().map_or(Ok([i64::MAX]), |text| cursor::parse(select, text))?;
        let key = select.split([' ', ',']).nth(1).unwrap_or_default();
        let Self { conditions, mut params, .. } = self.with(&format!("{key} < ?"), below);
        // One more than a page tells whether there is another.
        params.push(Value::Int(limit as i64 + 1));
        let statement = format!(
            "{select} WHERE {} ORDER BY {key} DESC LIMIT ${}",
            conditions.join(" AND "),
            params.len()
        );
        let rows = sql.all(&statement, &params, |row| Ok((row.get::<i64>(0)?, read(row)?)))?;
        let next_cursor = (rows.len() > limit).then(|| cursor::write(select, &[rows[limit - 1].0]));
        Ok(Page { items: rows.into_iter().take(limit).map(|(_, item)| item).collect(), next_cursor })
    }
}

/// What [`Listing::containing`] takes to find the parameter `q` in a column of lower case.
pub(crate) fn pattern(q: Option<&str>) -> Result<Option<String>> {
    crate::text::check_line("q", q.unwrap_or_default(), 254)?;
    Ok(q.map(|q| {
        format!("%{}%", q.trim().to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_"))
    }))
}

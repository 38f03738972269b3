//! Checks a link's rules, and gives each value its one spelling.

use std::collections::HashSet;

use super::{Rule, TRAITS, Values, Variant};
use crate::clicks::{Dimension, OTHER, UNKNOWN};
use crate::destinations::Destination;
use crate::text::check_line;
use crate::{Engine, Error, Result};

const MAX_RULES: usize = 50;
const MAX_VARIANTS: usize = 10;
const MAX_WEIGHT: u32 = 10_000;
/// Room for every country.
const MAX_VALUES: usize = 300;
const MAX_PARAMETERS: usize = 10;
const MAX_BYTES: usize = 128 * 1024;

/// `before` are the rules that these replace.
pub(crate) fn check(mut rules: Vec<Rule>, before: &[Rule], engine: &Engine) -> Result<Vec<Rule>> {
    if rules.len() > MAX_RULES {
        return Err(Error::invalid("rules", format!("a link has at most {MAX_RULES} rules")));
    }
    for (index, rule) in rules.iter_mut().enumerate() {
        let at = format!("rules[{index}]");
        check_name(&at, &mut rule.name)?;
        check_conditions(&format!("{at}.when"), rule)?;
        match (&mut rule.url, &mut rule.split) {
            (Some(url), None) => {
                *url = Destination::parse_in(&format!("{at}.url"), url, engine)?.into_string()
            }
            (None, Some(split)) => check_split(&format!("{at}.split"), split, engine)?,
            _ => return Err(fault(format!("{at}.url"), "a rule has either a url or a split")),
        }
    }
    super::labels::keep(&mut rules, before);
    let mut labels = HashSet::from([super::program::NO_RULE.to_owned()]);
    for (index, rule) in rules.iter().enumerate() {
        check_unique(&format!("rules[{index}]"), &mut labels, rule.label(index))?;
        let mut labels = HashSet::new();
        for (number, variant) in rule.split.iter().flatten().enumerate() {
            check_unique(&format!("rules[{index}].split[{number}]"), &mut labels, variant.label(number))?;
        }
    }
    if serde_json::json!(rules).to_string().len() > MAX_BYTES {
        return Err(Error::invalid(
            "rules",
            format!("a link's rules are at most {} KiB together", MAX_BYTES / 1024),
        ));
    }
    Ok(rules)
}

pub(super) fn fault(field: String, what: impl std::fmt::Display) -> Error {
    Error::invalid(&field, format!("{field}: {what}"))
}

fn check_name(at: &str, name: &mut Option<String>) -> Result<()> {
    *name = name.as_deref().map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned);
    check_line(&format!("{at}.name"), name.as_deref().unwrap_or_default(), 50)
}

fn check_unique(at: &str, labels: &mut HashSet<String>, label: String) -> Result<()> {
    if [UNKNOWN, OTHER].iter().any(|word| label.eq_ignore_ascii_case(word)) || !labels.insert(label.clone()) {
        return Err(fault(
            format!("{at}.name"),
            format_args!("statistics could not tell `{label}` apart; give it another name"),
        ));
    }
    Ok(())
}

fn check_split(at: &str, split: &mut [Variant], engine: &Engine) -> Result<()> {
    if !(2..=MAX_VARIANTS).contains(&split.len()) || split.iter().all(|variant| variant.weight() == 0) {
        return Err(fault(
            at.into(),
            format_args!("a split has 2 to {MAX_VARIANTS} variants, and one of them a weight above 0"),
        ));
    }
    for (index, variant) in split.iter_mut().enumerate() {
        let at = format!("{at}[{index}]");
        check_name(&at, &mut variant.name)?;
        if variant.weight() > MAX_WEIGHT {
            return Err(fault(format!("{at}.weight"), format_args!("it must be from 0 to {MAX_WEIGHT}")));
        }
        variant.url = Destination::parse_in(&format!("{at}.url"), &variant.url, engine)?.into_string();
    }
    Ok(())
}

fn check_conditions(at: &str, Rule { when, .. }: &mut Rule) -> Result<()> {
    for (dimension, values) in TRAITS.into_iter().zip(when.traits_mut()) {
        values.iter_mut().try_for_each(|values| {
            respell(format!("{at}.{}", dimension.name()), values, |text| spell(dimension, text))
        })?;
    }
    let is_plain = |text: &str| text.len() <= 200 && !text.contains(char::is_control);
    if when.query.len() > MAX_PARAMETERS || !when.query.keys().all(|name| !name.is_empty() && is_plain(name))
    {
        return Err(fault(
            format!("{at}.query"),
            format_args!("it has up to {MAX_PARAMETERS} parameters, with names of 1 to 200 bytes"),
        ));
    }
    for (name, values) in &mut when.query {
        respell(format!("{at}.query.{name}"), values, |text| {
            is_plain(text).then(|| text.into()).ok_or("a line of up to 200 bytes".into())
        })?;
    }
    when.time.iter().try_for_each(|time| time.parts().1.parse(&format!("{at}.time")).map(drop))
}

fn respell(at: String, values: &mut Values, spell: impl Fn(&str) -> Result<String, String>) -> Result<()> {
    let (Values::Is(values) | Values::IsNot { not: values }) = values;
    if !(1..=MAX_VALUES).contains(&values.len()) {
        return Err(fault(at, format_args!("it needs 1 to {MAX_VALUES} values")));
    }
    for value in values {
        *value = spell(value).map_err(|wanted| {
            fault(at.clone(), format_args!("{:?} is not {wanted}", format!("{value:.60}")))
        })?;
    }
    Ok(())
}

/// The error says what `text` should have been.
pub(crate) fn spell(dimension: Dimension, text: &str) -> Result<String, String> {
    let text = text.trim();
    let among = |names: Vec<&str>| {
        let found = names.iter().chain(&[UNKNOWN]).find(|name| name.eq_ignore_ascii_case(text));
        found.map(|name| name.to_string()).ok_or_else(|| format!("one of {}", names.join(", ")))
    };
    match dimension {
        _ if text.is_empty() => Err("a value".into()),
        Dimension::Os => among(brevi_agents::systems().collect()),
        Dimension::Browser => among(brevi_agents::browsers().collect()),
        Dimension::Country if text.eq_ignore_ascii_case("UK") => {
            Err("a country's code; that of the United Kingdom is GB".into())
        }
        Dimension::Language if dimension.value(text).is_ok() => {
            let is_tag = text.len() <= 15
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            is_tag
                .then(|| text.to_ascii_lowercase().replace('_', "-"))
                .ok_or("a language code, such as en or en-GB".into())
        }
        _ => Ok(dimension.value(text)?.into_owned()),
    }
}

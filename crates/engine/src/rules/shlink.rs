//! Shlink's redirect rules, as ours.

use serde_json::{Map, Value, json};

/// Shlink's word for a system or a browser, and ours.
const SYSTEMS: [(&str, &str); 6] = [
    ("android", "Android"),
    ("ios", "iOS"),
    ("windows", "Windows"),
    ("macos", "macOS"),
    ("linux", "Linux"),
    ("chromeos", "ChromeOS"),
];
const BROWSERS: [(&str, &str); 6] = [
    ("chrome", "Chrome"),
    ("firefox", "Firefox"),
    ("edge", "Edge"),
    ("safari", "Safari"),
    ("opera", "Opera"),
    ("android_browser", "Android Browser"),
];

/// The JSON of our rule for one of Shlink's, or why there is none.
pub fn rule_from(rule: &Value) -> Result<Value, String> {
    let mut when = Map::new();
    for condition in rule["conditions"].as_array().into_iter().flatten() {
        let [kind, key, value] =
            ["type", "matchKey", "matchValue"].map(|name| condition[name].as_str().unwrap_or_default());
        let ours = |words: &[(&str, &'static str)]| {
            words.iter().find(|(theirs, _)| *theirs == value).map(|(_, ours)| [*ours])
        };
        let (name, inner, wanted) = match (kind, value, ours(&SYSTEMS), ours(&BROWSERS)) {
            ("device", "mobile", ..) => ("device", None, json!(["mobile", "tablet"])),
            ("device", "desktop", ..) => ("device", None, json!(["desktop"])),
            ("device", _, Some(system), _) => ("os", None, json!(system)),
            ("browser", _, _, Some(browser)) => ("browser", None, json!(browser)),
            ("language", ..) => ("language", None, json!([value.replace('_', "-")])),
            ("geolocation-country-code", ..) => ("country", None, json!([value])),
            ("query-param", ..) => ("query", Some(key), json!([value])),
            ("any-value-query-param", ..) => ("query", Some(key), json!(["*"])),
            ("valueless-query-param", ..) => ("query", Some(key), json!([""])),
            ("after-date", ..) => ("time", Some("from"), json!(value)),
            ("before-date", ..) => ("time", Some("to"), json!(value)),
            _ => return Err(format!("Brevi has no condition like `{kind}` `{value}`")),
        };
        let outer = when.entry(name).or_insert(Value::Null);
        let slot = match inner {
            Some(inner) => &mut outer[inner],
            None => outer,
        };
        if !std::mem::replace(slot, wanted).is_null() {
            return Err(format!("it has two conditions on the {name}"));
        }
    }
    Ok(json!({"when": when, "url": rule["longUrl"]}))
}

/// Shlink's rules for one of ours, given as JSON: one for each combination of its values. `None` if it has none.
pub fn rules_for(rule: &Value) -> Option<Vec<Value>> {
    let condition = |kind: &str, key: Option<&str>, value: Option<&str>| json!({"type": kind, "matchKey": key, "matchValue": value});
    let mut parts = Vec::new();
    for (name, wanted) in rule["when"].as_object()? {
        match wanted.as_object().filter(|_| name == "query" || name == "time") {
            Some(inner) => {
                parts.extend(inner.iter().map(|(key, wanted)| (name.as_str(), key.as_str(), wanted)))
            }
            None => parts.push((name, "", wanted)),
        }
    }
    let mut combinations = vec![Vec::new()];
    for (name, key, wanted) in parts {
        let one = |value: &Value| {
            let value = value.as_str()?;
            let theirs = |words: &[(&'static str, &str)]| {
                words.iter().find(|(_, ours)| *ours == value).map(|(theirs, _)| *theirs)
            };
            Some(match (name, key, value) {
                ("device", _, "mobile" | "desktop") => condition("device", None, Some(value)),
                ("os", ..) => condition("device", None, Some(theirs(&SYSTEMS)?)),
                ("browser", ..) => condition("browser", None, Some(theirs(&BROWSERS)?)),
                ("language", ..) => condition("language", None, Some(value)),
                ("country", ..) => condition("geolocation-country-code", None, Some(value)),
                ("query", _, "*") => condition("any-value-query-param", Some(key), None),
                ("query", _, "") => condition("valueless-query-param", Some(key), None),
                ("query", ..) => condition("query-param", Some(key), Some(value)),
                ("time", "from", _) => condition("after-date", None, Some(value)),
                ("time", "to", _) => condition("before-date", None, Some(value)),
                _ => return None,
            })
        };
        let values = wanted.as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice);
        // Shlink's `mobile` takes in tablets.
        let values = values
            .iter()
            .filter(|value| !(name == "device" && *value == "tablet" && values.contains(&json!("mobile"))));
        let options = values
            .map(one)
            .collect::<Option<Vec<_>>>()
            .filter(|options| options.len() * combinations.len() <= 250)?;
        combinations = combinations
            .iter()
            .flat_map(|so_far| options.iter().map(|next| [so_far, std::slice::from_ref(next)].concat()))
            .collect();
    }
    let url = rule["url"].as_str()?;
    Some(
        combinations
            .into_iter()
            .map(|conditions| json!({"longUrl": url, "conditions": conditions}))
            .collect(),
    )
}

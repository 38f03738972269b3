//! Where a setting's text comes from: a flag, else the environment, else the file, else its default.

use std::collections::HashMap;
use std::env::{self, VarError};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, ArgMatches};
use encoding_rs_io::DecodeReaderBytesBuilder;
use toml::Value;

use super::TABLE;
use super::values::Parse;

const FILES: [&str; 2] = ["brevi.toml", "/etc/brevi/brevi.toml"];

pub struct Setting {
    /// As it is written in the file.
    pub name: &'static str,
    pub about: &'static str,
    pub default: &'static str,
    /// Whether it can also be read from a file of its own.
    pub is_secret: bool,
}

impl Setting {
    fn file_form(&self) -> Option<String> {
        self.is_secret.then(|| format!("{}_file", self.name))
    }

    fn names(&self) -> impl Iterator<Item = String> {
        std::iter::once(self.name.to_owned()).chain(self.file_form())
    }
}

fn variable(name: &str) -> String {
    format!("BREVI_{}", name.to_ascii_uppercase())
}

fn flag(name: &str) -> String {
    name.replace('_', "-")
}

/// A flag for each setting, which every command takes.
pub fn flags() -> impl Iterator<Item = Arg> {
    TABLE.iter().flat_map(|setting| {
        setting.names().map(|name| {
            let help = match setting.default {
                _ if name != setting.name => format!("A file that holds --{}", flag(setting.name)),
                "" => setting.about.to_owned(),
                default => format!("{} [default: {default}]", setting.about),
            };
            let arg = Arg::new(&name).long(flag(&name)).value_name("VALUE").global(true);
            let arg = if setting.default == "false" { arg.num_args(0..=1).require_equals(true) } else { arg };
            arg.default_missing_value("true")
                .help(format!("{help} [env: {}]", variable(&name)))
                .help_heading("Settings")
        })
    })
}

/// A setting's text, and its name as the user wrote it.
struct Given {
    text: String,
    label: String,
}

type Layer = HashMap<String, Given>;

/// What was given, strongest first.
pub struct Sources([Layer; 3]);

impl Sources {
    pub fn gather(arguments: &ArgMatches) -> Result<Self> {
        let (mut flags, mut variables) = (Layer::new(), Layer::new());
        for name in TABLE.iter().flat_map(Setting::names) {
            if let Some(text) = arguments.get_one::<String>(&name).cloned() {
                flags.insert(name.clone(), Given { text, label: format!("--{}", flag(&name)) });
            }
            let label = variable(&name);
            match env::var(&label) {
                // An empty variable is how Compose files and service units leave one unset.
                Ok(text) if !text.trim().is_empty() => drop(variables.insert(name, Given { text, label })),
                Err(VarError::NotUnicode(_)) => bail!("{label} is not UTF-8 text"),
                _ => {}
            }
        }
        Ok(Self([flags, variables, first_file()?]))
    }

    pub(super) fn value<T: Parse>(&self, name: &str) -> Result<T> {
        let setting = TABLE.iter().find(|setting| setting.name == name).context("no such setting")?;
        let given = self.0.iter().find_map(|layer| given(layer, setting).transpose()).transpose()?;
        let Given { text, label } =
            given.unwrap_or_else(|| Given { text: setting.default.into(), label: variable(name) });
        T::parse(text.trim()).map_err(|why| anyhow!("{label} is not valid: {why}"))
    }
}

fn given(layer: &Layer, setting: &Setting) -> Result<Option<Given>> {
    Ok(match (layer.get(setting.name), setting.file_form().and_then(|name| layer.get(&name))) {
        (Some(plain), Some(file)) => bail!("{} and {} are both set; keep one", plain.label, file.label),
        (Some(Given { text, label }), None) => Some(Given { text: text.clone(), label: label.clone() }),
        (None, Some(Given { text: path, label })) => {
            let text = read_text(path.as_ref()).with_context(|| format!("{label}: cannot read {path}"))?;
            // Taken as unset, an empty database URL would start an empty SQLite instance.
            if text.trim().is_empty() {
                bail!("{label}: {path} is empty");
            }
            Some(Given { text, label: label.clone() })
        }
        (None, None) => None,
    })
}

fn read_text(path: &Path) -> io::Result<String> {
    io::read_to_string(DecodeReaderBytesBuilder::new().build(File::open(path)?))
}

fn first_file() -> Result<Layer> {
    for path in FILES {
        match read_text(path.as_ref()) {
            Ok(text) => return parse_file(path, &text),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            // `sudo -u brevi` keeps the working folder, which that user may be unable to look into.
            Err(_) if !path.starts_with('/') && std::fs::metadata("./.").is_err() => {}
            Err(error) => return Err(error).context(format!("cannot read {path}")),
        }
    }
    Ok(Layer::new())
}

fn parse_file(path: &str, text: &str) -> Result<Layer> {
    // The parser's own report quotes the line, which may hold a password.
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        anyhow!("{path}, line {}: {}", before.matches('\n').count() + 1, error.message())
    })?;
    let known: Vec<_> = TABLE.iter().flat_map(Setting::names).collect();
    let entries = table.into_iter().map(|(key, value)| {
        if !known.contains(&key) {
            bail!("{path} has the unknown key `{key}`; the keys are {}", known.join(", "));
        }
        let label = format!("`{key}` in {path}");
        let text =
            as_text(&value).with_context(|| format!("{label} must be text, a whole number or a list"))?;
        Ok((key, Given { text, label }))
    });
    entries.collect()
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Boolean(flag) => Some(flag.to_string()),
        Value::Array(items) => Some(items.iter().map(as_text).collect::<Option<Vec<_>>>()?.join(",")),
        _ => None,
    }
}

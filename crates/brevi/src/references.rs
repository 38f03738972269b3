//! Checks that the generated references are current. `BREVI_UPDATE_DOCS=1 cargo test` rewrites them.

use std::fmt::Write;
use std::path::Path;

use crate::{cli, rest, settings};

const MARK: &str = "<!-- The rest of this page is generated: BREVI_UPDATE_DOCS=1 cargo test references -->\n";

/// `generate` gets the file as it is, and returns it as it should be.
fn check(name: &str, generate: impl FnOnce(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name);
    let current = std::fs::read_to_string(&path).unwrap_or_default();
    let wanted = generate(&current);
    if std::env::var_os("BREVI_UPDATE_DOCS").is_some() {
        std::fs::write(path, wanted).unwrap();
    } else {
        assert!(current == wanted, "docs/{name} is stale; run BREVI_UPDATE_DOCS=1 cargo test references");
    }
}

fn below_mark(page: &str, generated: &str) -> String {
    [page.split(MARK).next().unwrap(), MARK, generated].concat()
}

#[test]
fn the_openapi_file_is_current() {
    check("openapi.json", |_| rest::document("http://localhost:3000"));
}

#[test]
fn the_settings_page_is_current() {
    let mut table = String::from("\n| variable | default | meaning |\n|---|---|---|\n");
    for setting in settings::TABLE {
        let name = format!("BREVI_{}", setting.name.to_uppercase());
        let default =
            if setting.default.is_empty() { "none".into() } else { format!("`{}`", setting.default) };
        let file = if setting.is_secret {
            format!(" `{name}_FILE` names a file that holds it.")
        } else {
            String::new()
        };
        writeln!(table, "| `{name}` | {default} | {}{file} |", setting.about).unwrap();
    }
    check("settings.md", |page| below_mark(page, &table));
}

#[test]
fn the_commands_page_is_current() {
    fn describe(command: &mut clap::Command, text: &mut String) {
        if command.has_subcommands() {
            return command.get_subcommands_mut().for_each(|command| describe(command, text));
        }
        let (name, help) = (command.get_bin_name().unwrap().to_owned(), command.render_help());
        writeln!(text, "\n## {name}\n\n```text\n{help}```").unwrap();
    }
    let (mut commands, mut text) = (cli::commands().disable_help_subcommand(true), String::new());
    commands.build();
    describe(&mut commands, &mut text);
    check("commands.md", |page| below_mark(page, &text));
}

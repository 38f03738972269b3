//! The scripts run with nothing on their `PATH` but stand-ins, which note what they were asked.

use std::process::Command;

use super::*;

const COMMANDS: [&str; 7] =
    ["adduser", "deb-systemd-invoke", "dpkg-statoverride", "getent", "install", "rm", "systemctl"];

/// The commands that a script runs, on a machine that has Brevi's user and override or has not.
fn calls(script: &str, arguments: &[&str], is_known: bool) -> String {
    let folder = Store::sqlite().folder;
    let notes = folder.path().join("notes");
    fs::write(&notes, "").unwrap();
    let stand_ins = COMMANDS.map(|name| {
        let function = name.replace('-', "_");
        format!(
            "{function}() {{ echo {name} \"$@\" >>notes; case $1 in passwd | --list) {is_known} ;; esac; }}\n\
             alias {name}={function}\n"
        )
    });
    let text = stand_ins.concat() + &adapted(&format!("deploy/debian/{script}"), &[]);
    fs::write(folder.path().join(script), text).unwrap();
    output(
        Command::new("/bin/sh").arg(script).args(arguments).env("PATH", folder.path()).current_dir(&folder),
    );
    fs::read_to_string(notes).unwrap()
}

#[test]
fn an_install_makes_the_user_and_lets_only_it_read_the_settings() {
    let calls = calls("postinst", &["configure", ""], false);
    assert!(calls.contains("adduser --quiet --system --group"), "{calls}");
    assert!(calls.contains("--update --add root brevi 640 /etc/brevi/brevi.toml"), "{calls}");
    assert!(!calls.contains(" start") && !calls.contains("enable"), "{calls}");
}

#[test]
fn an_upgrade_only_restarts_a_running_server() {
    assert_eq!(calls("prerm", &["upgrade", "2"], true) + &calls("postrm", &["upgrade", "2"], true), "");
    let calls = calls("postinst", &["configure", "1"], true);
    assert!(calls.ends_with("daemon-reload\ndeb-systemd-invoke try-restart brevi.service\n"), "{calls}");
    assert!(!calls.contains("adduser") && !calls.contains("--add"), "{calls}");
}

#[test]
fn a_removal_stops_the_server_and_even_a_purge_keeps_the_data() {
    assert!(calls("prerm", &["remove"], true).ends_with("stop brevi.service\n"));
    let calls = calls("postrm", &["remove"], true) + &calls("postrm", &["purge"], true);
    assert!(calls.contains("--remove /etc/brevi/brevi.toml") && !calls.contains("/var"), "{calls}");
}

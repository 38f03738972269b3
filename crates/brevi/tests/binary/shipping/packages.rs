use std::path::Path;
use std::process::Command;

use brevi_testkit::Instance;

use super::*;

#[test]
fn the_archive_and_the_deb_each_do_the_main_job_outside_the_checkout() {
    let scratch = Store::sqlite().folder;
    let folder = scratch.path();
    let built =
        output(Command::new(in_repository("scripts/package")).arg(env!("CARGO_BIN_EXE_brevi")).arg(folder));
    let (archive, deb) = built.split_once('\n').unwrap();

    let unpacked = folder.join("archive");
    let prefix = unpacked.join("usr/local");
    fs::create_dir_all(&prefix).unwrap();
    output(tool("tar").args(["--strip-components=1", "-xf", archive, "-C"]).arg(&prefix));
    check_files(&unpacked, &prefix, "site-functions");
    do_the_main_job(&prefix, &prefix.join("share/doc/brevi/examples/brevi.toml"));

    let root = folder.join("deb");
    output(tool("dpkg-deb").args(["--raw-extract", deb]).arg(&root));
    check_files(&root, &root.join("usr"), "vendor-completions");
    do_the_main_job(&root.join("usr"), &root.join("etc/brevi/brevi.toml"));
    let fields = output(tool("dpkg-deb").args(["--field", deb, "Version", "Depends"]));
    assert!(fields.starts_with(concat!("Version: ", env!("CARGO_PKG_VERSION"))), "{fields}");
    assert!(fields.contains("libc6 (>= ") && fields.contains("ca-certificates"), "{fields}");
    assert_eq!(fs::read_to_string(root.join("DEBIAN/conffiles")).unwrap(), "/etc/brevi/brevi.toml\n");
    let contents = output(tool("dpkg-deb").args(["--contents", deb]));
    assert!(
        contents
            .lines()
            .any(|line| line.starts_with("-rw-r----- root/root") && line.ends_with("brevi/brevi.toml"))
    );
    assert!(!contents.contains("./var"), "dpkg must not own the data");
}

fn check_files(root: &Path, prefix: &Path, zsh_folder: &str) {
    for file in [
        "bash-completion/completions/brevi",
        "fish/vendor_completions.d/brevi.fish",
        &format!("zsh/{zsh_folder}/_brevi"),
        "man/man1/brevi.1.gz",
        "man/man1/brevi-key-create.1.gz",
        "doc/brevi/copyright",
    ] {
        assert!(fs::read(prefix.join("share").join(file)).expect(file).len() > 100, "{file}");
    }
    let unit = prefix.join("lib/systemd/system/brevi.service");
    let mut verify = tool("systemd-analyze");
    verify.args(["verify", "--man=no", "--recursive-errors=no", "--root"]).arg(root).arg(unit);
    let verified = verify.output().unwrap();
    assert!(verified.status.success() && verified.stderr.is_empty(), "{verified:?}");
}

/// The server and the commands meet in the store that the packaged settings name.
fn do_the_main_job(prefix: &Path, settings: &Path) {
    let instance = Instance::new(prefix.join("bin/brevi"), Store::sqlite());
    let data = instance.folder().join("moved");
    let settings = fs::read_to_string(settings).unwrap().replace("/var/lib/brevi", data.to_str().unwrap());
    fs::write(instance.folder().join("brevi.toml"), settings).unwrap();
    let mut server = instance.serve();
    let api = server.client(&instance.admin_key());
    instance.output(&["shorten", "https://example.com/a", "--slug", "a"]);
    assert_eq!(server.visitor().get("/a").header("location"), "https://example.com/a");
    assert_eq!(column(&api, LINKS, "slug"), ["a"]);
    let page = server.visitor().get("/dashboard/").text;
    let script = page.split("src=\"./").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(server.visitor().get(&format!("/dashboard/{script}")).status, 200);
    assert_eq!(server.stop(), Some(0));
    assert!(data.is_dir() && !instance.folder().join("brevi-data").exists());
}

#[test]
fn the_unit_is_hardened_and_may_still_bind_low_ports() {
    let unit = in_repository("deploy/brevi.service");
    // The threshold is in tenths, on a scale where 10 is no protection.
    output(tool("systemd-analyze").args(["security", "--offline=true", "--threshold=20"]).arg(&unit));
    let text = fs::read_to_string(unit).unwrap();
    for line in [
        "AmbientCapabilities=CAP_NET_BIND_SERVICE",
        "CapabilityBoundingSet=CAP_NET_BIND_SERVICE",
        "StateDirectory=brevi",
    ] {
        assert!(text.lines().any(|held| held == line), "{line}");
    }
    assert!(!text.contains("\nPrivateUsers") && !text.contains("\nEnvironment"));
}

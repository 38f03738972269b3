//! Builds the dashboard with Node, so that the binary holds it. `BREVI_DASHBOARD` names one that is built already.
//! Also generates the gRPC service, with no need of `protoc`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const SOURCES: [&str; 5] = ["src", "index.html", "package.json", "package-lock.json", "vite.config.ts"];
/// Vite's oldest.
const NODE: [u32; 2] = [20, 19];

fn main() {
    generate_grpc().unwrap_or_else(|why| println!("cargo::error={why}"));
    println!("cargo::rerun-if-env-changed=BREVI_DASHBOARD");
    let built = env::var_os("BREVI_DASHBOARD").map_or_else(build, |folder| {
        println!("cargo::rerun-if-changed={}", folder.display());
        Ok(folder.into())
    });
    match built {
        Ok(folder) => println!("cargo::rustc-env=BREVI_DASHBOARD_FILES={}", folder.display()),
        Err(why) => println!("cargo::error={why}"),
    }
}

fn generate_grpc() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["urlshortener/v1/url_shortener.proto"], ["proto"])?;
    std::fs::write(
        Path::new(&env::var("OUT_DIR")?).join("descriptors.bin"),
        prost::Message::encode_to_vec(&descriptors),
    )?;
    Ok(tonic_prost_build::configure().build_client(false).compile_fds(descriptors)?)
}

fn build() -> Result<PathBuf, String> {
    let (web, out) =
        (Path::new("../../web"), PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("dashboard"));
    SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed={}", web.join(source).display()));
    let needs_node = || {
        format!(
            "the dashboard is built with Node {}.{} or later and its npm; install them and try again",
            NODE[0], NODE[1]
        )
    };
    let version = Command::new("node").arg("--version").output().map_err(|_| needs_node())?.stdout;
    let version = String::from_utf8_lossy(&version);
    if version.trim_start_matches('v').split('.').map_while(|part| part.parse::<u32>().ok()).lt(NODE) {
        return Err(needs_node());
    }
    let npm = |arguments: &[&str]| match Command::new("npm").args(arguments).current_dir(web).output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => {
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
                .lines()
                .for_each(|line| println!("cargo::warning={line}"));
            Err(format!("`npm {}` failed in web/", arguments[0]))
        }
        Err(_) => Err(needs_node()),
    };
    npm(&["install", "--no-save", "--include=dev"])?;
    npm(&["run", "build", "--", "--emptyOutDir", "--outDir", &out.to_string_lossy()]).map(|()| out)
}

use brevi_testkit::tools::{in_repository, output, tool};

use super::*;

const PROTO: &str = "crates/brevi/proto";

#[test]
fn the_proto_passes_buf_lint() {
    let linted = tool("buf").arg("lint").current_dir(in_repository(PROTO)).output().unwrap();
    assert!(linted.status.success(), "{linted:?}");
}

#[test]
fn a_client_generated_for_python_works() {
    let site = Site::start(Store::sqlite());
    let python = || {
        let mut command = brevi_testkit::tools::python();
        command.current_dir(site.instance.folder()).env("PYTHONPATH", site.instance.folder());
        command
    };
    output(
        python()
            .args(["-m", "grpc_tools.protoc", "--python_out=.", "--grpc_python_out=.", "-I"])
            .arg(in_repository(PROTO))
            .arg("urlshortener/v1/url_shortener.proto"),
    );
    let script = in_repository("crates/brevi/tests/binary/grpc/client.py");
    let printed = output(python().arg(script).args([&site.server.address.to_string(), &site.key]));
    assert_eq!(
        Vec::from_iter(printed.lines()),
        [
            "created py",
            "refused ALREADY_EXISTS",
            "visited https://example.com/new",
            "streamed py",
            "batched link error",
            "listed 2",
            "counted 1",
            "active False",
        ]
    );
}

//! A gRPC client for one loopback server: `grpcurl`, which learns the messages by reflection.

use std::io::{Seek, Write};
use std::process::{Command, Output};

use serde_json::Value;

use crate::PATIENCE;
use crate::tools::{Process, output, tool};

#[derive(Clone)]
pub struct Grpcurl {
    port: u16,
    flags: Vec<String>,
}

/// A call's status. A detail that it lacks is empty.
#[derive(Debug)]
pub struct Refused {
    pub code: i64,
    pub message: String,
    pub reason: String,
    pub field: String,
    pub retry_delay: String,
    pub request_id: String,
}

impl Grpcurl {
    pub fn plain(port: u16) -> Self {
        Self::new(port, &["-plaintext"])
    }

    pub fn new(port: u16, flags: &[&str]) -> Self {
        Self { port, flags: Vec::new() }.flags(flags)
    }

    pub fn flags(&self, flags: &[&str]) -> Self {
        let mut client = self.clone();
        client.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        client
    }

    /// A client that sends this metadata too.
    pub fn with(&self, name: &str, value: &str) -> Self {
        self.flags(&["-H", &format!("{name}: {value}")])
    }

    pub fn bearer(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    /// The names of the server's services.
    pub fn services(&self) -> String {
        output(self.command(&[]).arg("list"))
    }

    /// What a call prints. A method with no service in its name is Brevi's own.
    pub fn run(&self, method: &str, request: Value) -> Output {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(request.to_string().as_bytes()).and_then(|()| input.rewind()).unwrap();
        self.command(&["-d", "@"]).arg(full_name(method)).stdin(input).output().unwrap()
    }

    pub fn try_call(&self, method: &str, request: Value) -> Result<Value, Box<Refused>> {
        let Output { status, stdout, stderr } = self.run(method, request);
        let printed = if status.success() { stdout } else { stderr };
        let reply: Value = serde_json::from_slice(&printed)
            .unwrap_or_else(|_| panic!("{method}: {}", String::from_utf8_lossy(&printed)));
        if status.success() {
            return Ok(reply);
        }
        let detail = |pointer| {
            let mut details = reply["details"].as_array().into_iter().flatten();
            details.find_map(|detail| detail.pointer(pointer)?.as_str()).unwrap_or_default().to_owned()
        };
        Err(Box::new(Refused {
            code: reply["code"].as_i64().unwrap(),
            message: reply["message"].as_str().unwrap_or_default().into(),
            reason: detail("/reason"),
            field: detail("/fieldViolations/0/field"),
            retry_delay: detail("/retryDelay"),
            request_id: detail("/requestId"),
        }))
    }

    #[track_caller]
    pub fn call(&self, method: &str, request: Value) -> Value {
        self.try_call(method, request).expect(method)
    }

    /// Checks that a call is refused with this code and reason.
    #[track_caller]
    pub fn refusal(&self, method: &str, request: Value, code: i64, reason: &str) -> Refused {
        let refused = self.try_call(method, request).expect_err(method);
        assert_eq!((refused.code, &*refused.reason), (code, reason), "{refused:?}");
        *refused
    }

    /// Starts a call, and waits for its first message. The log has the messages, and then any status.
    pub fn stream(&self, method: &str, request: Value) -> Process {
        let mut command = self.command(&["-d", &request.to_string()]);
        Process::start(command.arg(full_name(method)), |log| log.contains('}'))
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = tool("grpcurl");
        command.args(["-emit-defaults", "-format-error", "-max-time", &(PATIENCE * 2).as_secs().to_string()]);
        command.args(&self.flags).args(flags).arg(format!("127.0.0.1:{}", self.port));
        command
    }
}

fn full_name(method: &str) -> String {
    if method.contains('/') { method.into() } else { format!("urlshortener.v1.UrlShortenerService/{method}") }
}

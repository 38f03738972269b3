//! An HTTP client for one loopback server. It uses no proxy and never follows a redirect.

use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use crate::PATIENCE;

const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    origin: String,
    headers: Vec<(String, String)>,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub bytes: Vec<u8>,
}

impl Client {
    pub fn new(origin: String) -> Self {
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent("")
            .timeout_global(Some(PATIENCE * 5));
        Self { agent: config.build().into(), origin, headers: Vec::new() }.with("user-agent", BROWSER)
    }

    /// A client that sends this header too, in place of any other of its name.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(held, _)| held != name);
        client.headers.push((name.into(), value.into()));
        client
    }

    /// A client whose paths are all under `path`.
    pub fn under(&self, path: &str) -> Self {
        Self { origin: format!("{}{path}", self.origin), ..self.clone() }
    }

    /// As [`Server::monitor`](crate::Server::monitor), for a server on a reserved port.
    pub(crate) fn monitor(&self) -> Self {
        Self { origin: self.origin.replace("127.0.0.1", "127.0.0.3"), ..self.clone() }
    }

    /// `Err` if no reply came.
    pub fn try_send(&self, method: &str, path: &str, body: &[u8]) -> Result<Reply, ureq::Error> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let response = match method {
            "GET" | "HEAD" | "DELETE" => self.agent.run(request.body(())?),
            _ => self.agent.run(request.body(body)?),
        };
        let (head, body) = response?.into_parts();
        let bytes = body.into_with_config().read_to_vec()?;
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            text: String::from_utf8_lossy(&bytes).into(),
            bytes,
        })
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Reply {
        self.try_send(method, path, body.as_ref()).expect("a reply")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.send("POST", path, body.to_string())
    }

    /// The value of one of the server's metrics. The client needs an admin's key.
    #[track_caller]
    pub fn metric(&self, name: &str) -> u64 {
        let text = self.get("/metrics").text;
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok());
        value.unwrap_or_else(|| panic!("{name} is not in {text}"))
    }
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {:?} {:.2000}", self.status, self.headers, self.text)
    }
}

impl Reply {
    /// Empty if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The JSON body of a reply that has to have this status.
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:.2000}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// Checks that this is an error of the documented shape, and returns its field and message.
    #[track_caller]
    pub fn refusal(&self, status: u16, code: &str) -> (String, String) {
        let error = &self.json(status)["error"];
        assert_eq!(error["code"], code, "{error}");
        assert!(
            error["timestamp"].is_string() && error["request_id"].is_string() && error["details"].is_array()
        );
        let field = error["details"][0]["field"].as_str().unwrap_or_default();
        (field.to_owned(), error["message"].as_str().unwrap().to_owned())
    }
}

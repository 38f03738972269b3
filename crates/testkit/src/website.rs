//! An HTTP server on loopback that answers as a test says, and remembers what it was asked.

use std::io::Read;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::thread;

use tiny_http::{Header, Response};
use ureq::http::{HeaderMap, HeaderName};

#[derive(Clone, Debug)]
pub struct Asked {
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
    pub bytes: Vec<u8>,
}

pub struct Page(Response<Box<dyn Read + Send>>);

impl Page {
    /// The body may be endless.
    pub fn new(status: u16, body: impl Read + Send + 'static) -> Self {
        Self(Response::new(status.into(), Vec::new(), Box::new(body), None, None))
    }

    pub fn empty(status: u16) -> Self {
        Self::new(status, std::io::empty())
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        Self(self.0.with_header(Header::from_bytes(name, value).unwrap()))
    }
}

pub struct Website {
    pub port: u16,
    server: Arc<tiny_http::Server>,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Website {
    /// It listens on `127.0.0.last`, so that a test can have hosts that are allowed and hosts that are not.
    pub fn start(last: u8, answer: impl Fn(&Asked) -> Page + Send + Sync + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http((Ipv4Addr::new(127, 0, 0, last), 0)).unwrap());
        let port = server.server_addr().to_ip().unwrap().port();
        let (asked, answer) = (Arc::<Mutex<Vec<_>>>::default(), Arc::new(answer));
        let website = Self { port, server: server.clone(), asked: asked.clone() };
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let (asked, answer) = (asked.clone(), answer.clone());
                thread::spawn(move || {
                    let header = |header: &Header| {
                        (
                            header.field.to_string().parse::<HeaderName>().unwrap(),
                            header.value.as_str().parse().unwrap(),
                        )
                    };
                    let headers = request.headers().iter().map(header).collect();
                    let mut bytes = Vec::new();
                    let _ = request.as_reader().read_to_end(&mut bytes);
                    let body = String::from_utf8_lossy(&bytes).into();
                    let question = Asked { path: request.url().into(), headers, body, bytes };
                    asked.lock().unwrap().push(question.clone());
                    let _ = request.respond(answer(&question).0);
                });
            }
        });
        website
    }

    /// The requests so far whose path starts with `prefix`.
    pub fn asked(&self, prefix: &str) -> Vec<Asked> {
        self.asked.lock().unwrap().iter().filter(|asked| asked.path.starts_with(prefix)).cloned().collect()
    }
}

impl Drop for Website {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

//! A real mail server, aiosmtpd, that keeps what it gets.

use std::fs;
use std::process::Command;

use mail_parser::MessageParser;
use tempfile::TempDir;

use crate::{Peer, free_port, wait_for};

pub struct Smtp {
    pub port: u16,
    pub folder: TempDir,
    process: Option<Peer>,
}

#[derive(Debug)]
pub struct Mail {
    pub from: String,
    pub subject: String,
    pub text: String,
}

impl Smtp {
    /// One that is down until it is started.
    pub fn reserve() -> Self {
        Self { port: free_port(), folder: TempDir::new().unwrap(), process: None }
    }

    pub fn start(self) -> Self {
        self.start_with(&[])
    }

    /// It then insists on STARTTLS, with a certificate for `localhost` that is in `cert.pem`.
    pub fn start_with_tls(self) -> Self {
        let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        fs::write(self.folder.path().join("cert.pem"), made.cert.pem()).unwrap();
        fs::write(self.folder.path().join("key.pem"), made.signing_key.serialize_pem()).unwrap();
        self.start_with(&["--tlscert", "cert.pem", "--tlskey", "key.pem"])
    }

    fn start_with(self, options: &[&str]) -> Self {
        let mut command = Command::new("aiosmtpd");
        command.current_dir(&self.folder).args(options).args([
            "-n",
            "-l",
            &format!("127.0.0.1:{}", self.port),
        ]);
        Self {
            process: Some(Peer::start(command.args(["-c", "aiosmtpd.handlers.Mailbox", "mail"]), self.port)),
            ..self
        }
    }

    pub fn url(&self) -> String {
        format!("smtp://127.0.0.1:{}", self.port)
    }

    /// All that has come for `recipient` with `subject` in its subject.
    pub fn received(&self, recipient: &str, subject: &str) -> Vec<Mail> {
        assert!(self.process.is_some());
        let read = |file: fs::DirEntry| {
            let bytes = fs::read(file.path()).ok()?;
            let message = MessageParser::default().parse(&bytes)?;
            let from = message.from()?.first()?.address()?.into();
            let mail = Mail { from, subject: message.subject()?.into(), text: message.body_text(0)?.into() };
            (message.header_raw("X-RcptTo")?.trim() == recipient && mail.subject.contains(subject))
                .then_some(mail)
        };
        fs::read_dir(self.folder.path().join("mail/new")).unwrap().flatten().filter_map(read).collect()
    }

    #[track_caller]
    pub fn wait_for(&self, recipient: &str, subject: &str) -> Mail {
        wait_for(subject, || self.received(recipient, subject).pop())
    }
}

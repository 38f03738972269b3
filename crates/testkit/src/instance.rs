//! An instance of Brevi: a store, its settings, and the commands that are run on it.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Postgres, Server};

/// An empty working folder, with a PostgreSQL server of its own or without.
pub struct Store {
    pub postgres: Option<Postgres>,
    pub folder: TempDir,
}

impl Store {
    pub fn sqlite() -> Self {
        Self { postgres: None, folder: TempDir::new().unwrap() }
    }

    pub fn postgres() -> Self {
        Self { postgres: Some(Postgres::start()), ..Self::sqlite() }
    }
}

pub struct Instance {
    pub store: Store,
    program: PathBuf,
    settings: Vec<(String, String)>,
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Instance {
    pub fn new(program: impl AsRef<Path>, store: Store) -> Self {
        let database = store.postgres.iter().map(|server| ("BREVI_DATABASE_URL".into(), server.url()));
        Self { settings: database.collect(), program: program.as_ref().into(), store }
    }

    /// Sets an environment variable for every later command.
    pub fn with(mut self, variable: &str, value: impl Into<String>) -> Self {
        self.settings.push((variable.into(), value.into()));
        self
    }

    pub fn folder(&self) -> &Path {
        self.store.folder.path()
    }

    pub fn postgres(&mut self) -> &mut Postgres {
        self.store.postgres.as_mut().expect("an instance on PostgreSQL")
    }

    /// Brevi with `arguments`, started through `launcher` if that is not empty.
    pub fn command(&self, launcher: &[&str], arguments: &[&str]) -> Command {
        let mut words = launcher.iter().map(OsStr::new).chain([self.program.as_os_str()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(arguments).current_dir(self.folder());
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("BREVI_")) {
            command.env_remove(name);
        }
        command.envs(self.settings.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Outcome {
        let mut command = self.command(&[], arguments);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = process.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            process.wait_with_output().unwrap()
        });
        Outcome {
            code: output.status.code().expect("an exit code"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// What a command that has to succeed prints, without the last line break.
    #[track_caller]
    pub fn output(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome.stdout.trim_end().to_owned()
    }

    pub fn key(&self, email: &str, role: &str) -> String {
        self.output(&["key", "create", "--email", email, "--role", role])
    }

    pub fn admin_key(&self) -> String {
        self.key("admin@example.com", "admin")
    }

    pub fn serve(&self) -> Server {
        Server::start(self.command(&[], &["serve"]))
    }
}

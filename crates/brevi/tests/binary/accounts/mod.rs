//! Accounts, teams, plans, limits and the audit trail.

mod admin;
mod audit;
mod erasure;
mod headers;
mod keys;
mod limits;
mod mail;
mod oidc;
mod permissions;
mod plans;
mod sessions;
mod setup;
mod teams;
mod totp;

use brevi_testkit::{Client, Reply, Smtp, Store};
use serde_json::{Value, json};

use crate::site::*;

pub const PASSWORD: &str = "correct horse battery";
const ME: &str = "/api/v1/me";
const LOGIN: &str = "/api/v1/auth/login";
const KEYS: &str = "/api/v1/keys";
const USERS: &str = "/api/v1/admin/users";
const MEMBERS: &str = "/api/v1/workspace/members";

fn email(name: &str) -> String {
    format!("{name}@example.com")
}

fn url(number: usize) -> Value {
    json!({"url": format!("https://example.com/{number}")})
}

fn with_mail(store: Store) -> (Site, Smtp) {
    let smtp = Smtp::reserve().start();
    (Site::of(instance(store).with("BREVI_SMTP_URL", smtp.url())), smtp)
}

impl Site {
    fn log_in(&self, name: &str, password: &str) -> Reply {
        self.visitor.post(LOGIN, &json!({"email": email(name), "password": password}))
    }

    /// A client with the JWT of a login's reply.
    #[track_caller]
    fn bearer(&self, login: &Reply) -> Client {
        self.server.client(text(&login.json(200), "token"))
    }

    /// A client with the cookie and the CSRF token of a login's reply.
    #[track_caller]
    fn browser(&self, login: &Reply) -> Client {
        let cookie = login.header("set-cookie").split(';').next().unwrap();
        self.visitor
            .with("cookie", &format!("theme=dark; {cookie}"))
            .with("x-csrf-token", text(&login.json(200), "csrf_token"))
    }

    /// Makes a user with [`PASSWORD`], with or without a mail server, and logs them in.
    pub fn person(&self, name: &str, options: &[&str]) -> Client {
        self.instance.output(&[&["key", "create", "--email", &email(name)], options].concat());
        let link = self.instance.output(&["user", "reset", "--email", &email(name)]);
        assert_eq!(
            self.visitor
                .post("/api/v1/auth/reset/confirm", &json!({"token": token_in(&link), "password": PASSWORD}))
                .status,
            204
        );
        self.bearer(&self.log_in(name, PASSWORD))
    }

    /// A key of a user on `plan`.
    pub fn on_plan(&self, name: &str, plan: &str) -> Client {
        self.server.client(&self.instance.output(&["key", "create", "--email", &email(name), "--plan", plan]))
    }

    #[track_caller]
    pub fn set_plan(&self, name: &str, limits: Value) {
        self.api.send("PATCH", &format!("/api/v1/admin/plans/{name}"), limits.to_string()).json(200);
    }

    fn update_user(&self, name: &str, change: Value) -> Reply {
        self.api.send("PATCH", &format!("{USERS}/{}", email(name)), change.to_string())
    }

    /// Makes `name` a member of the workspace that `owner` acts in, and returns them acting there.
    #[track_caller]
    fn join(&self, owner: &Client, name: &str, role: &str) -> Client {
        let (person, invitation) = (
            self.person(name, &[]),
            owner.post("/api/v1/workspace/invitations", &json!({"email": email(name), "role": role})),
        );
        let workspace = person
            .post("/api/v1/me/invitation", &json!({"token": token_in(text(&invitation.json(201), "link"))}))
            .json(200);
        person.with("x-workspace", text(&workspace, "id"))
    }
}

#[track_caller]
fn user_id(client: &Client) -> String {
    text(&client.get(ME).json(200)["user"], "id").to_owned()
}

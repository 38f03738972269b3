//! The pages that visitors see in place of a redirect. They have no script, and the template escapes all text.

use std::sync::LazyLock;

use axum::response::{Html, IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use brevi_engine::{Ending, Gate, Preview, Refusal, SocialPreview};
use hyper::StatusCode;
use hyper::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, RETRY_AFTER};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::{NEVER_KEEP, abuse};
use crate::rest::RETRY_SOON;

const STYLE: &str = include_str!("pages.css");

/// It has no `form-action`, which browsers would hold the redirect after a form to as well.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    )
});

#[derive(Clone, Copy)]
pub enum Page {
    Home,
    NotFound,
    Gone(Ending),
    Unavailable,
}

pub(super) fn page(status: StatusCode, title: &str, card: Option<&SocialPreview>, body: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width,initial-scale=1";
                meta name="robots" content="noindex";
                link rel="icon" href="data:,";
                title { (title) }
                @if let Some(card) = card {
                    @for (name, text) in [("title", &card.title), ("description", &card.description), ("image", &card.image_url)] {
                        @if let Some(text) = text { meta property={ "og:" (name) } content=(text); }
                    }
                    meta property="og:type" content="website";
                    meta name="twitter:card" content=(if card.image_url.is_some() { "summary_large_image" } else { "summary" });
                }
                style { (PreEscaped(STYLE)) }
            }
            body { main { h1 dir="auto" { (title) } (body) } }
        }
    };
    (
        status,
        [(CACHE_CONTROL, NEVER_KEEP), (CONTENT_SECURITY_POLICY, POLICY.as_str())],
        Html(page.into_string()),
    )
        .into_response()
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let (status, title, text) = match self {
            Self::Home => (
                StatusCode::OK,
                "Short links",
                "This site only forwards short links. Check that you have the whole link.",
            ),
            Self::NotFound => (
                StatusCode::NOT_FOUND,
                "Link not found",
                "Check that it is complete and typed exactly, capitals too. It may also not have started yet.",
            ),
            Self::Gone(Ending::Expired) => {
                (StatusCode::GONE, "This link has expired", "Ask whoever shared it for a new one.")
            }
            Self::Gone(Ending::UsedUp) => (
                StatusCode::GONE,
                "This link is used up",
                "It could be opened only a limited number of times.",
            ),
            Self::Gone(Ending::Disabled) => {
                (StatusCode::GONE, "This link is switched off", "Its owner has disabled it.")
            }
            Self::Gone(Ending::Blocked(source)) => return abuse::blocked(source),
            Self::Gone(Ending::Deleted) => {
                (StatusCode::GONE, "This link was removed", "Its owner has deleted it.")
            }
            Self::Unavailable => (
                StatusCode::SERVICE_UNAVAILABLE,
                "Back in a moment",
                "This link cannot be looked up right now. Please try again shortly.",
            ),
        };
        let retry = matches!(self, Self::Unavailable).then_some([(RETRY_AFTER, RETRY_SOON)]);
        (retry, page(status, title, None, html! { p { (text) } })).into_response()
    }
}

/// The form carries the referrer, which the browser would otherwise give as this page.
pub fn gate(Gate { needs_password, refusal, card, .. }: Gate, referrer: &str) -> Response {
    let (status, wait, complaint) = match refusal {
        None => (StatusCode::OK, None, None),
        Some(Refusal::WrongPassword) => {
            (StatusCode::FORBIDDEN, None, Some("That password is not right.".to_owned()))
        }
        Some(Refusal::Throttled(seconds)) => (
            StatusCode::TOO_MANY_REQUESTS,
            Some([(RETRY_AFTER, seconds)]),
            Some(format!("Too many wrong passwords. Try again in {} min.", seconds.div_ceil(60))),
        ),
    };
    let form = html! {
        @if !needs_password { p { "It can be opened only a limited number of times. Continuing uses one." } }
        form method="post" {
            input type="hidden" name="referrer" value=(referrer);
            @if needs_password {
                label for="password" { "Password" }
                input #password type="password" name="password" required autofocus autocomplete="off";
            }
            @if let Some(complaint) = complaint { p role="alert" { (complaint) } }
            button { "Continue" }
        }
        (abuse::report_form())
    };
    (
        wait,
        page(
            status,
            if needs_password { "This link needs a password" } else { "Open this link?" },
            card.as_ref(),
            form,
        ),
    )
        .into_response()
}

/// `link` is the short link, relative to its preview.
pub fn preview(Preview { destination, varies, card, suspicion }: Preview, link: &str) -> Response {
    let body = html! {
        @match &destination {
            Some(url) => { p.url { (url) } }
            None => { p { "It has a password or a limit, so its destination is not shown." } }
        }
        @if varies { p { "It may lead elsewhere for other visitors, or at other times." } }
        @if let Some(source) = suspicion { (abuse::suspicion(source)) }
        a.button href=(link) { "Continue" }
        (abuse::report_form())
    };
    page(
        StatusCode::OK,
        if destination.is_some() { "This link leads to" } else { "This link is protected" },
        card.as_ref(),
        body,
    )
}

/// For a bot that draws previews. A person who is taken for one can go on from here.
pub fn card(card: &SocialPreview, url: &str) -> Response {
    let body = html! {
        @if let Some(description) = &card.description { p dir="auto" { (description) } }
        a.button href=(url) { "Continue" }
    };
    page(StatusCode::OK, card.title.as_deref().unwrap_or("A short link"), Some(card), body)
}

/// For a browser that is on its way to or from the OpenID Connect provider.
pub fn failed_sign_in(status: StatusCode, why: &str, login_url: &str) -> Response {
    page(
        status,
        "You could not be signed in",
        None,
        html! { p.reason { (why) "." } a.button href=(login_url) { "Back to log in" } },
    )
}

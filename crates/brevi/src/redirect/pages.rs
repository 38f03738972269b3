//! The pages that visitors see when there is nowhere to send them. None holds anyone's text.

use std::sync::LazyLock;

use axum::response::{Html, IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use brevi_engine::Ending;
use hyper::StatusCode;
use hyper::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, RETRY_AFTER};
use sha2::{Digest, Sha256};

use super::NEVER_KEEP;
use crate::rest::RETRY_SOON;

macro_rules! style {
    () => {
        "html{color-scheme:light dark;font:1.1rem/1.5 system-ui,sans-serif}\
         main{max-width:28rem;margin:25vh auto 0;padding:0 1.5rem}h1{font-size:1.5rem;margin:0}p{opacity:.75}"
    };
}

macro_rules! page {
    ($title:literal, $text:literal) => {
        concat!(
            "<!doctype html><html lang=en><meta charset=utf-8>",
            "<meta name=viewport content=\"width=device-width,initial-scale=1\">",
            "<meta name=robots content=noindex><link rel=icon href=data:,><title>",
            $title,
            "</title><style>",
            style!(),
            "</style><main><h1>",
            $title,
            "</h1><p>",
            $text,
            "</p></main></html>\n"
        )
    };
}

static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(Sha256::digest(style!()));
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

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let (status, html) = match self {
            Self::Home => (
                StatusCode::OK,
                page!(
                    "Short links",
                    "This site only forwards short links. Check that you have the whole link."
                ),
            ),
            Self::NotFound => (
                StatusCode::NOT_FOUND,
                page!(
                    "Link not found",
                    "Check that it is complete and typed exactly, capitals too. It may also not have started yet."
                ),
            ),
            Self::Gone(Ending::Expired) => {
                (StatusCode::GONE, page!("This link has expired", "Ask whoever shared it for a new one."))
            }
            Self::Gone(Ending::Disabled) => {
                (StatusCode::GONE, page!("This link is switched off", "Its owner has disabled it."))
            }
            Self::Gone(Ending::Deleted) => {
                (StatusCode::GONE, page!("This link was removed", "Its owner has deleted it."))
            }
            Self::Unavailable => (
                StatusCode::SERVICE_UNAVAILABLE,
                page!(
                    "Back in a moment",
                    "This link cannot be looked up right now. Please try again shortly."
                ),
            ),
        };
        let retry = matches!(self, Self::Unavailable).then_some([(RETRY_AFTER, RETRY_SOON)]);
        (status, [(CACHE_CONTROL, NEVER_KEEP), (CONTENT_SECURITY_POLICY, POLICY.as_str())], retry, Html(html))
            .into_response()
    }
}

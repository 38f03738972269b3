//! The pages for a link that is blocked, suspected or being reported.

use axum::response::{IntoResponse, Response};
use brevi_engine::{Alert, Code, Error, Reason, Source};
use hyper::StatusCode;
use hyper::header::RETRY_AFTER;
use maud::{Markup, html};

use super::pages::page;

/// Google's terms ask for the hedge, the links and the credit, and forbid the credit for anyone else's finding.
pub fn suspicion(source: Source) -> Markup {
    html! {
        p role="alert" { "It is suspected of leading to a deceptive or harmful site, which may try to steal passwords or install software." }
        @if source == Source::SafeBrowsing {
            p {
                "Learn more about " a href="https://www.antiphishing.org/" { "phishing" } ", "
                a href="https://developers.google.com/search/docs/monitor-debug/security/malware" { "malware" } " and "
                a href="https://www.google.com/about/unwanted-software-policy.html" { "unwanted software" } ". "
                a href="https://developers.google.com/safe-browsing/v4/advisory" { "Advisory provided by Google" }
                ", which may miss some unsafe sites and list some safe ones."
            }
        }
    }
}

pub fn blocked(source: Source) -> Response {
    page(StatusCode::GONE, "This link is blocked", None, suspicion(source))
}

pub fn alert(Alert { host, source, url }: Alert, referrer: &str) -> Response {
    let body = html! {
        (suspicion(source))
        p.url { (host) }
        @match url {
            Some(url) => { a.button.risk href=(url) rel="nofollow" { "Continue anyway" } }
            None => {
                form method="post" {
                    input type="hidden" name="referrer" value=(referrer);
                    button.risk name="warned" value="yes" { "Continue anyway" }
                }
            }
        }
        (report_form())
    };
    page(StatusCode::OK, "This link may be unsafe", None, body)
}

pub fn report_form() -> Markup {
    html! {
        details {
            summary { "Report this link" }
            form method="post" {
                label for="report" { "What is wrong with it?" }
                select #report name="report" { @for reason in Reason::ALL { option { (reason.as_str()) } } }
                label for="note" { "Details (optional)" }
                textarea #note name="note" rows="3" maxlength="1000" {}
                button { "Send the report" }
            }
        }
    }
}

pub fn reported(outcome: Result<(), Error>) -> Response {
    let Err(error) = outcome else {
        return page(
            StatusCode::OK,
            "Thank you",
            None,
            html! { p { "This site's admins will review the link." } },
        );
    };
    let status = match error.code {
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::InvalidRequest => StatusCode::BAD_REQUEST,
        _ => return super::unavailable(&error),
    };
    let wait = error.limit.map(|limit| [(RETRY_AFTER, limit.level.wait)]);
    (wait, page(status, "The report was not sent", None, html! { p.reason { (error.message) "." } }))
        .into_response()
}

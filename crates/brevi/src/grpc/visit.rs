//! `Redirect`: a visit, made by a program.

use brevi_engine::{Alert, Answer, Ending, Form, Gate, Refusal, Visit};
use hyper::HeaderMap;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tonic::{Code, Status};
use tonic_types::ErrorDetails;

use super::pb::RedirectRequest;
use super::status::{refusal, with_reason};
use crate::app::App;
use crate::redirect::log_failure;
use crate::rest::auth;

/// The call itself is the consent that a browser gives with a form.
pub async fn follow(app: &App, headers: &HeaderMap, request: &RedirectRequest) -> Result<String, Status> {
    let (engine, host) = (&app.engine, request.domain.as_bytes());
    let root = match engine.is_added_domain(host) {
        true => "",
        false if host.is_empty() || engine.base_url().has_domain(&request.domain) => engine.base_url().path(),
        false => return Err(refuse(Answer::NotFound)),
    };
    if request.slug.is_empty() {
        return Err(refusal(brevi_engine::Error::invalid("slug", "give the link's slug")));
    }
    let visit = Visit {
        host,
        path: &format!("{root}/{}", utf8_percent_encode(&request.slug, NON_ALPHANUMERIC)),
        query: &String::from_iter(utf8_percent_encode(request.query.trim_start_matches('?'), QUERY)),
        agent: if request.user_agent.is_empty() { Visit::SOME_BROWSER } else { &request.user_agent }
            .as_bytes(),
        referrer: request.referrer.as_bytes(),
        language: request.language.as_bytes(),
        address: Some(auth::address(headers, app)),
        ..Visit::default()
    };
    let mut answer = engine.visit(&visit, None).await.inspect_err(log_failure).map_err(refusal)?;
    let may_go_on = match &answer {
        Answer::Gate(gate) => {
            (request.accept_warning || !gate.is_suspect)
                && !(gate.needs_password && request.password.is_empty())
        }
        Answer::Alert(Alert { url: None, .. }) => request.accept_warning,
        _ => false,
    };
    if may_go_on {
        let form = Form { password: &request.password, has_been_warned: true, complaint: None };
        answer = engine.visit(&visit, Some(&form)).await.inspect_err(log_failure).map_err(refusal)?;
    }
    match answer {
        Answer::Redirect(redirect) => Ok(String::from_utf8_lossy(redirect.location()).into()),
        Answer::Elsewhere(url) | Answer::Card(_, url) => Ok(url),
        Answer::Alert(Alert { url: Some(url), .. }) if request.accept_warning => Ok(url),
        Answer::Gate(gate) if request.accept_warning => {
            Err(refuse(Answer::Gate(Gate { is_suspect: false, ..gate })))
        }
        answer => Err(refuse(answer)),
    }
}

/// What a browser escapes in a query.
const QUERY: &percent_encoding::AsciiSet =
    &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>');

fn refuse(answer: Answer) -> Status {
    let mut details = ErrorDetails::new();
    let (code, reason, message) = match answer {
        Answer::Gone(Ending::Expired) => (Code::FailedPrecondition, "LINK_EXPIRED", "this link has expired"),
        Answer::Gone(Ending::UsedUp) => (Code::FailedPrecondition, "LINK_USED_UP", "this link is used up"),
        Answer::Gone(Ending::Disabled) => {
            (Code::FailedPrecondition, "LINK_DISABLED", "this link is disabled")
        }
        Answer::Gone(Ending::Blocked(_)) => {
            (Code::FailedPrecondition, "LINK_BLOCKED", "this link is blocked, as possibly harmful")
        }
        Answer::Gone(Ending::Deleted) => (Code::NotFound, "LINK_DELETED", "this link was removed"),
        Answer::Alert(_) | Answer::Gate(Gate { is_suspect: true, .. }) => (
            Code::FailedPrecondition,
            "LINK_SUSPECTED",
            "this link may be harmful; set accept_warning to follow it",
        ),
        Answer::Gate(Gate { refusal: Some(Refusal::Throttled(seconds)), .. }) => {
            details.set_retry_info(Some(std::time::Duration::from_secs(seconds.into())));
            (Code::ResourceExhausted, "RATE_LIMITED", "too many wrong passwords; try again later")
        }
        Answer::Gate(Gate { refusal: Some(_), .. }) => {
            (Code::PermissionDenied, "WRONG_CREDENTIALS", "the password is wrong")
        }
        Answer::Gate(_) => (Code::Unauthenticated, "PASSWORD_REQUIRED", "this link needs its password"),
        _ => (Code::NotFound, "NOT_FOUND", "there is no such link, or it has not started"),
    };
    with_reason(code, reason, message, details)
}

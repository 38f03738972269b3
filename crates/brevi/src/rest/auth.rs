//! Finds out who is calling.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use brevi_engine::{Caller, Code, Error};
use hyper::header::AUTHORIZATION;
use hyper::http::request::Parts;

use super::Failure;
use crate::app::App;

/// The caller that the request's bearer token names. It is checked before any body is read.
pub struct Authenticated(pub Caller);

impl FromRequestParts<Arc<App>> for Authenticated {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let credentials =
            request.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, key) =
            credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(|| {
                Error::new(
                    Code::Unauthorized,
                    "send an API key as `Authorization: Bearer KEY`; `brevi key create` makes one",
                )
            })?;
        Ok(Self(app.engine.authenticate(key.trim()).await?))
    }
}

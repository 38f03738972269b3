//! The parts of a request that handlers ask for, refused in the API's own form of error.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use brevi_engine::{Code, Error};
use hyper::http::request::Parts;
use serde::de::DeserializeOwned;

use super::body::{self, MAX_LINK_BYTES};
use super::{Failure, parse};
use crate::app::App;

pub type Shared = axum::extract::State<Arc<App>>;
pub type Reply<T> = Result<T, Failure>;

/// The path's parameters.
pub struct Id<T = String>(pub T);

/// The query string.
pub struct Params<T>(pub T);

/// A JSON object.
pub struct Input<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Arc<App>> for Id<T> {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Reply<Self> {
        let path = Path::from_request_parts(request, app).await;
        Ok(Self(path.map_err(|_| Error::new(Code::NotFound, "there is nothing at this address"))?.0))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Arc<App>> for Params<T> {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, _: &Arc<App>) -> Reply<Self> {
        Ok(Self(parse::query(&request.uri)?))
    }
}

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Input<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &Arc<App>) -> Reply<Self> {
        let (bytes, _share) = body::read(app, request.into_body(), MAX_LINK_BYTES).await?;
        Ok(Self(parse::json(&bytes)?))
    }
}

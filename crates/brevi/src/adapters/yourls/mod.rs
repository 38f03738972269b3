//! `/yourls-api.php`.

mod actions;
mod reply;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use brevi_engine::{Caller, Code, Error, Purpose, Result};
use hyper::HeaderMap;
use hyper::header::CONTENT_TYPE;

use self::reply::{Reply, fields};
use super::Parameters;
use crate::app::App;
use crate::rest::body::{self, MAX_LINK_BYTES};
use crate::rest::{auth, exchange, status_of};

pub async fn answer(State(app): State<Arc<App>>, request: Request) -> Response {
    let (head, content) = request.into_parts();
    let mut given = Parameters::default();
    given.add(head.uri.query().unwrap_or_default().as_bytes());
    let outcome = async {
        let (form, _share) = body::read(&app, content, MAX_LINK_BYTES).await?;
        read_form(&head.headers, form, &mut given).await?;
        actions::run(&app.engine, &caller(&app, &head.headers, &given).await?, &given).await
    };
    let reply = outcome.await.unwrap_or_else(|error| {
        exchange::note_error(&error);
        if error.code != Code::Unauthorized {
            let status = status_of(error.code).as_u16();
            return Reply::new(
                status,
                &error.message,
                fields!["message": &*error.message, "errorCode": status.to_string()],
            );
        }
        let message = if given.get("username").or(given.get("password")).is_some() {
            "Invalid username or password"
        } else {
            "Please log in"
        };
        Reply::new(403, message, fields!["message": message, "errorCode": "403", "callback": ""])
    });
    reply.in_format(&given)
}

async fn read_form(headers: &HeaderMap, form: Vec<u8>, given: &mut Parameters) -> Result<()> {
    let Some(boundary) =
        headers.get(CONTENT_TYPE).and_then(|kind| multer::parse_boundary(kind.to_str().ok()?).ok())
    else {
        given.add(&form);
        return Ok(());
    };
    let mut parts = multer::Multipart::new(futures_util::stream::iter([Ok::<_, Error>(form)]), boundary);
    let read = async {
        while let Some(part) = parts.next_field().await? {
            given.0.push((part.name().unwrap_or_default().into(), part.text().await?));
        }
        Ok(())
    };
    read.await.map_err(|error: multer::Error| {
        Error::new(Code::InvalidRequest, format!("the form cannot be read: {error}"))
    })
}

/// A client that has no field for a signature can give its key as the password.
async fn caller(app: &App, headers: &HeaderMap, given: &Parameters) -> Result<Caller> {
    let key = match (given.get("timestamp"), given.get("signature")) {
        (Some(time), Some(signature)) => app.engine.key_of_signature(time.into(), signature.into()).await?,
        (_, signature) => signature.or(given.get("password")).map(str::to_owned),
    };
    let purpose = if given.get("action") == Some("shorturl") { Purpose::Change } else { Purpose::Read };
    auth::with_key(headers, app, key.as_deref(), purpose).await
}

//! The gRPC API, with reflection and the health service. Its methods only translate: every rule is in the engine.

mod health;
mod messages;
mod methods;
mod status;
mod visit;

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use brevi_engine::{Code, Error, Purpose};
use hyper::Request;
use hyper::header::CONTENT_TYPE;
use tonic::Status;
use tonic::service::Routes;
use tonic_health::pb::health_server::HealthServer;
use tower::ServiceExt;

use self::pb::url_shortener_service_server::{SERVICE_NAME, UrlShortenerServiceServer};
use self::status::refusal;
use crate::app::App;
use crate::rest::body::{self, MAX_BULK_BYTES, MAX_LINK_BYTES};
use crate::rest::{auth, exchange};

mod pb {
    tonic::include_proto!("urlshortener.v1");
}

const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// Each method, and what its caller is authenticated for.
const METHODS: [(&str, Option<Purpose>); 9] = [
    ("CreateShortUrl", Some(Purpose::Change)),
    ("Redirect", None),
    ("GetShortUrlInfo", Some(Purpose::Read)),
    ("UpdateShortUrl", Some(Purpose::Change)),
    ("DeleteShortUrl", Some(Purpose::Change)),
    ("GetUsageStats", Some(Purpose::Read)),
    ("ListShortUrls", Some(Purpose::Read)),
    ("BatchCreateShortUrls", Some(Purpose::Change)),
    ("StreamClicks", Some(Purpose::Read)),
];

pub fn is_call<B>(request: &Request<B>) -> bool {
    request.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"))
}

#[derive(Clone)]
struct Shortener(Arc<App>);

pub struct Grpc {
    app: Arc<App>,
    shortener: UrlShortenerServiceServer<Shortener>,
    standard: Routes,
}

impl Grpc {
    pub fn new(app: &Arc<App>) -> Self {
        let reflection = || {
            let sets = [
                DESCRIPTORS,
                tonic_health::pb::FILE_DESCRIPTOR_SET,
                tonic_types::pb::FILE_DESCRIPTOR_SET,
                // Left to itself, each version of reflection lists only itself.
                tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET,
                tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET,
            ];
            let builder = tonic_reflection::server::Builder::configure().include_reflection_service(false);
            sets.into_iter().fold(builder, |all, set| all.register_encoded_file_descriptor_set(set))
        };
        let standard = Routes::new(HealthServer::new(health::Health(app.clone())))
            .add_service(
                reflection().build_v1().expect("the descriptors are valid").max_decoding_message_size(4096),
            )
            .add_service(
                reflection()
                    .build_v1alpha()
                    .expect("the descriptors are valid")
                    .max_decoding_message_size(4096),
            );
        let shortener =
            UrlShortenerServiceServer::new(Shortener(app.clone())).max_decoding_message_size(MAX_BULK_BYTES);
        Self { app: app.clone(), shortener, standard: standard.prepare() }
    }

    /// `serves_api` says whether the API belongs where the call came to.
    pub async fn answer(&self, request: Request<Body>, serves_api: bool) -> Response {
        self.call(request, serves_api).await.unwrap_or_else(Status::into_http)
    }

    /// The caller is known before the message is read, and that is read within the server's limits of time and memory.
    async fn call(&self, request: Request<Body>, serves_api: bool) -> Result<Response, Status> {
        let (app, (mut head, message)) = (&self.app, request.into_parts());
        let wanted = head
            .uri
            .path()
            .strip_prefix('/')
            .and_then(|path| path.strip_prefix(SERVICE_NAME)?.strip_prefix('/'));
        let Some(&(method, purpose)) = METHODS.iter().find(|(name, _)| Some(*name) == wanted) else {
            let message = match head.uri.path().ends_with("/ServerReflectionInfo") {
                true => message,
                false => body::read(app, message, 4096).await.map_err(refusal)?.0.into(),
            };
            let Ok(response) = self.standard.clone().oneshot(Request::from_parts(head, message)).await;
            return Ok(response.map(Body::new));
        };
        exchange::name(format!("{SERVICE_NAME}/{method}"), purpose.is_none());
        match purpose {
            Some(purpose) if serves_api && app.role.serves_api() => head
                .extensions
                .insert(auth::authenticate(&head.headers, app, purpose, false).await.map_err(refusal)?),
            None if app.role.redirects() => None,
            _ => return Err(Status::unimplemented("this method is not served at this address")),
        };
        let is_batch = method == "BatchCreateShortUrls";
        let (message, _share) =
            body::read(app, message, if is_batch { MAX_BULK_BYTES } else { MAX_LINK_BYTES })
                .await
                .map_err(refusal)?;
        let _turn = if is_batch { app.budget.large_jobs.acquire().await.ok() } else { None };
        if is_batch && messages::has_too_many_items(&message) {
            return Err(refusal(Error::new(Code::TooLarge, "the batch has too many links; send several")));
        }
        let Ok(response) =
            self.shortener.clone().oneshot(Request::from_parts(head, Body::from(message))).await;
        Ok(response.map(Body::new))
    }
}

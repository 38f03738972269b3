//! The first stop of every request that hyper reads. Visits are told from routes here, ahead of the router.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::Router;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use brevi_engine::{Code, Error, is_route};
use futures_util::future::BoxFuture;
use hyper::body::{Body, Incoming};
use hyper::service::Service;
use hyper::{Method, Request, Uri, Version};
use tower::ServiceExt;

use super::watchdog::Watch;
use super::{Door, guards, tls};
use crate::app::{AdminSide, App};
use crate::grpc::{self, Grpc};
use crate::redirect::{self, Page};
use crate::rest::{Failure, exchange};
use crate::telemetry::metrics;
use crate::{dashboard, health, rest};

const MAX_HEADER_BYTES: usize = 32 * 1024;

pub struct Routes {
    app: Arc<App>,
    router: Router,
    monitoring: Router,
    /// It is made when it is first called, since its descriptors take memory.
    grpc: std::sync::OnceLock<Grpc>,
}

impl Routes {
    pub fn new(app: &Arc<App>) -> Arc<Self> {
        let finish = |router: Router<Arc<App>>| {
            let router = router.route_layer(tower::util::MapRequestLayer::new(exchange::name_route));
            router
                .method_not_allowed_fallback(async || Failure::wrong_method())
                .fallback(async || Page::NotFound)
                .with_state(app.clone())
        };
        Arc::new(Self {
            app: app.clone(),
            router: finish(
                rest::routes(app)
                    .merge(health::routes(false))
                    .merge(metrics::routes())
                    .merge(crate::adapters::routes(app))
                    .merge(dashboard::routes(app)),
            ),
            monitoring: finish(health::routes(true).route("/metrics", get(metrics::metrics))),
            grpc: Default::default(),
        })
    }

    async fn answer(&self, request: Request<Incoming>, peer: IpAddr, door: Door) -> Response {
        let mut request = request.map(axum::body::Body::new);
        let header_bytes = request.headers().iter().map(|(name, value)| name.as_str().len() + value.len());
        if header_bytes.sum::<usize>() > MAX_HEADER_BYTES {
            let message = format!("the headers are larger than {} KiB", MAX_HEADER_BYTES / 1024);
            return Failure::from(Error::new(Code::HeadersTooLarge, message)).into_response();
        }
        let (engine, path) = (&self.app.engine, request.uri().path());
        let host = redirect::host(request.uri(), request.headers());
        let (base, admin, is_main) = (engine.base_url(), engine.admin_url(), !engine.is_added_domain(host));
        let is_health =
            is_main && base.strip(path).is_some_and(|path| path.split('/').next() == Some("health"));
        let is_admin_side = is_main
            && match self.app.admin_side {
                AdminSide::Shared => true,
                AdminSide::Port => door == Door::Admin,
                AdminSide::Host => host.eq_ignore_ascii_case(admin.domain().as_bytes()),
            };
        match (door, path.strip_prefix(tls::CHALLENGES)) {
            (Door::Metrics, _) => return self.monitoring.clone().oneshot(request).await.into_response(),
            (_, Some(token)) => return tls::answer_challenge(engine, token).await,
            (Door::Upgrade, _) if !is_health => return tls::upgrade(engine, host, request.uri()),
            _ if grpc::is_call(&request) => {
                return Box::pin(
                    self.grpc.get_or_init(|| Grpc::new(&self.app)).answer(request, is_admin_side),
                )
                .await;
            }
            _ => {}
        }
        if is_admin_side && self.app.admin_side != AdminSide::Shared && admin.strip(path) == Some("") {
            return axum::response::Redirect::to(&format!("{admin}/dashboard/")).into_response();
        }
        let under = match base.strip(path).filter(|_| is_main) {
            _ if is_admin_side && admin.strip(path).is_some_and(is_route) => Some(admin.path()),
            Some(path) if is_health || dashboard::is_public(path) => Some(base.path()),
            Some(path) if is_route(path) => return Page::NotFound.into_response(),
            _ => None,
        };
        if let Some(prefix) = under {
            if !prefix.is_empty() {
                *request.uri_mut() = without_prefix(request.uri(), prefix);
            }
            return self.router.clone().oneshot(request).await.into_response();
        }
        exchange::name("visit".into(), true);
        if !self.app.role.redirects() {
            return Page::Unavailable.into_response();
        }
        redirect::answer(&self.app, peer, request).await
    }
}

fn without_prefix(uri: &Uri, prefix: &str) -> Uri {
    let rest = uri.path_and_query().and_then(|whole| whole.as_str().strip_prefix(prefix));
    rest.and_then(|rest| rest.parse().ok()).unwrap_or_default()
}

/// hyper's service for one connection.
pub struct Front {
    pub routes: Arc<Routes>,
    pub watch: Arc<Watch>,
    pub peer: IpAddr,
    pub door: Door,
}

impl Service<Request<Incoming>> for Front {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn call(&self, request: Request<Incoming>) -> Self::Future {
        let has_body = !request.body().is_end_stream();
        // hyper leaves the body out only for HTTP/1.
        let wants_no_body = request.method() == Method::HEAD && request.version() == Version::HTTP_2;
        self.watch.handback.note_request();
        if !has_body {
            self.watch.may_have_unread.store(false, Relaxed);
        }
        let (routes, watch, peer, door) = (self.routes.clone(), self.watch.busy(), self.peer, self.door);
        Box::pin(async move {
            let context = crate::telemetry::traces::begin(request.headers(), routes.app.exports_traces);
            let mut response =
                exchange::run(&routes.app, peer, context, routes.answer(request, peer, door)).await;
            guards::add(&mut response, routes.app.engine.base_url().is_https(), door);
            if !has_body && response.status().is_redirection() && response.body().is_end_stream() {
                watch.0.handback.note_redirect();
            }
            Ok(if wants_no_body { response.map(|_| axum::body::Body::empty()) } else { response })
        })
    }
}

//! The first stop of every request that hyper reads. Visits are told from routes here, ahead of the router.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::Router;
use axum::response::{IntoResponse, Response};
use brevi_engine::{Code, Error, is_route};
use futures_util::future::BoxFuture;
use hyper::body::{Body, Incoming};
use hyper::service::Service;
use hyper::{Request, Uri};
use tower::ServiceExt;

use super::guards;
use super::watchdog::Watch;
use crate::app::{AdminSide, App};
use crate::redirect::{self, Page};
use crate::rest::{Failure, exchange};
use crate::{dashboard, health, metrics, rest};

const MAX_HEADER_BYTES: usize = 32 * 1024;

pub struct Routes {
    app: Arc<App>,
    router: Router,
}

impl Routes {
    pub fn new(app: &Arc<App>) -> Arc<Self> {
        let router =
            rest::routes(app).merge(health::routes()).merge(metrics::routes()).merge(dashboard::routes(app));
        let router = router
            .method_not_allowed_fallback(async || Failure::wrong_method())
            .fallback(async || Page::NotFound)
            .with_state(app.clone());
        Arc::new(Self { app: app.clone(), router })
    }

    async fn answer(&self, mut request: Request<Incoming>, peer: IpAddr, is_admin_port: bool) -> Response {
        let header_bytes = request.headers().iter().map(|(name, value)| name.as_str().len() + value.len());
        if header_bytes.sum::<usize>() > MAX_HEADER_BYTES {
            let message = format!("the headers are larger than {} KiB", MAX_HEADER_BYTES / 1024);
            return Failure::from(Error::new(Code::HeadersTooLarge, message)).into_response();
        }
        let (engine, path) = (&self.app.engine, request.uri().path());
        let host = redirect::host(request.uri(), request.headers());
        if !engine.is_added_domain(host) {
            let (base, admin) = (engine.base_url(), engine.admin_url());
            let is_admin_side = match self.app.admin_side {
                AdminSide::Shared => true,
                AdminSide::Port => is_admin_port,
                AdminSide::Host => host.eq_ignore_ascii_case(admin.domain().as_bytes()),
            };
            if is_admin_side && self.app.admin_side != AdminSide::Shared && admin.strip(path) == Some("") {
                return axum::response::Redirect::to(&format!("{admin}/dashboard/")).into_response();
            }
            let under = match base.strip(path) {
                _ if is_admin_side && admin.strip(path).is_some_and(is_route) => Some(admin.path()),
                Some(path) if path.split('/').next() == Some("health") => Some(base.path()),
                Some(path)
                    if dashboard::is_public(path)
                        && engine.takes_anonymous_links().await.unwrap_or(false) =>
                {
                    Some(base.path())
                }
                Some(path) if is_route(path) => return Page::NotFound.into_response(),
                _ => None,
            };
            if let Some(prefix) = under {
                if !prefix.is_empty() {
                    *request.uri_mut() = without_prefix(request.uri(), prefix);
                }
                return exchange::run(peer, async {
                    self.router.clone().oneshot(request).await.into_response()
                })
                .await;
            }
        }
        if !self.app.role.redirects() {
            return Page::Unavailable.into_response();
        }
        redirect::answer(&self.app, peer, request.map(axum::body::Body::new)).await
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
    pub is_admin_port: bool,
}

impl Service<Request<Incoming>> for Front {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn call(&self, request: Request<Incoming>) -> Self::Future {
        let has_body = !request.body().is_end_stream();
        self.watch.handback.note_request();
        if !has_body {
            self.watch.may_have_unread.store(false, Relaxed);
        }
        let (routes, watch, peer, is_admin_port) =
            (self.routes.clone(), self.watch.busy(), self.peer, self.is_admin_port);
        Box::pin(async move {
            let mut response = routes.answer(request, peer, is_admin_port).await;
            guards::add(&mut response, routes.app.engine.base_url().is_https());
            if !has_body && response.status().is_redirection() && response.body().is_end_stream() {
                watch.0.handback.note_redirect();
            }
            Ok(response)
        })
    }
}

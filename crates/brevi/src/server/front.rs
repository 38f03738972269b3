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
use hyper::{Method, Request, Uri};
use tower::ServiceExt;

use super::guards;
use super::watchdog::Watch;
use crate::app::App;
use crate::redirect::{self, Page};
use crate::rest::{Failure, exchange};
use crate::{health, metrics, rest};

const MAX_HEADER_BYTES: usize = 32 * 1024;

pub struct Routes {
    app: Arc<App>,
    router: Router,
}

impl Routes {
    pub fn new(app: &Arc<App>) -> Arc<Self> {
        let router = rest::routes(app).merge(health::routes()).merge(metrics::routes());
        let router = router
            .method_not_allowed_fallback(async || Failure::wrong_method())
            .fallback(async || Page::NotFound)
            .with_state(app.clone());
        Arc::new(Self { app: app.clone(), router })
    }

    async fn answer(&self, mut request: Request<Incoming>, peer: IpAddr) -> Response {
        let header_bytes = request.headers().iter().map(|(name, value)| name.as_str().len() + value.len());
        if header_bytes.sum::<usize>() > MAX_HEADER_BYTES {
            let message = format!("the headers are larger than {} KiB", MAX_HEADER_BYTES / 1024);
            return Failure::from(Error::new(Code::HeadersTooLarge, message)).into_response();
        }
        let base = self.app.engine.base_url();
        match base.strip(request.uri().path()) {
            None => Page::NotFound.into_response(),
            Some(path) if is_route(path) => {
                if !base.path().is_empty() {
                    *request.uri_mut() = without_prefix(request.uri(), base.path());
                }
                exchange::run(peer, async { self.router.clone().oneshot(request).await.into_response() })
                    .await
            }
            Some(_) if !is_visit(request.method()) => {
                ([("allow", "GET, HEAD")], Failure::wrong_method()).into_response()
            }
            Some("") => Page::Home.into_response(),
            Some(_) if !self.app.role.redirects() => Page::Unavailable.into_response(),
            Some(_) => redirect::answer(&self.app, peer, request.into_parts().0).await,
        }
    }
}

fn is_visit(method: &Method) -> bool {
    method == Method::GET || method == Method::HEAD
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
        let (routes, watch, peer) = (self.routes.clone(), self.watch.busy(), self.peer);
        Box::pin(async move {
            let mut response = routes.answer(request, peer).await;
            guards::add(&mut response, routes.app.engine.base_url().is_https());
            if !has_body && response.status().is_redirection() && response.body().is_end_stream() {
                watch.0.handback.note_redirect();
            }
            Ok(response)
        })
    }
}

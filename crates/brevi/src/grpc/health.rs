//! `grpc.health.v1.Health`, which says what `/health/ready` does.

use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt};
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_server};

use super::SERVICE_NAME;
use crate::app::App;

pub struct Health(pub Arc<App>);

fn state(app: &App, service: &str) -> HealthCheckResponse {
    let status = match service {
        "" | SERVICE_NAME if app.is_ready() => ServingStatus::Serving,
        "" | SERVICE_NAME => ServingStatus::NotServing,
        _ => ServingStatus::ServiceUnknown,
    };
    HealthCheckResponse { status: status.into() }
}

#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        let state = Some(state(&self.0, &request.get_ref().service))
            .filter(|state| state.status() != ServingStatus::ServiceUnknown);
        state.map(Response::new).ok_or_else(|| Status::not_found("there is no such service"))
    }

    /// The state is repeated, since a connection that is sent nothing is closed.
    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let (app, service) = (self.0.clone(), request.into_inner().service);
        let beats = stream::unfold((self.0.clone(), false), async |(app, has_left)| {
            let leaving =
                async { if has_left { std::future::pending().await } else { app.leaving.cancelled().await } };
            let has_left = tokio::time::timeout(app.heartbeat(), leaving).await.is_ok() || has_left;
            Some(((), (app, has_left)))
        });
        let beats = stream::iter([()])
            .chain(beats.take_until(app.draining.clone().cancelled_owned()))
            .chain(stream::iter([()]));
        Ok(Response::new(beats.map(move |()| Ok(state(&app, &service))).boxed()))
    }
}

//! The methods of `UrlShortenerService`.

use std::collections::HashMap;
use std::time::Instant;

use brevi_engine::{Caller, ClickFilter, Code, Error, LiveUpdate, StatsQuery};
use futures_util::stream::{self, BoxStream, StreamExt};
use tonic::{Request, Response, Status};

use super::messages::{choice, given, precondition, time};
use super::pb::create_result::Outcome;
use super::pb::url_shortener_service_server::UrlShortenerService;
use super::status::{refusal, renamed};
use super::{Shortener, pb, visit};

type Reply<T> = Result<Response<T>, Status>;

/// Runs `method` for the caller that the request was authenticated as.
async fn run<T, U>(request: Request<T>, method: impl AsyncFnOnce(Caller, T) -> Result<U, Error>) -> Reply<U> {
    let (_, mut extensions, message) = request.into_parts();
    let caller = extensions
        .remove()
        .ok_or_else(|| Status::internal("the method is not listed as one that needs a caller"))?;
    method(caller, message).await.map(Response::new).map_err(refusal)
}

impl Shortener {
    /// The clicks of one link, or with no slug those of the workspace or of one of its domains.
    async fn clicks(
        &self,
        caller: &Caller,
        domain: String,
        slug: String,
        filters: HashMap<String, String>,
    ) -> Result<ClickFilter, Error> {
        let (link, domain) = match slug.is_empty() {
            true => (None, given(domain)),
            false => (Some(self.0.engine.link_named(caller, &domain, &slug).await?), None),
        };
        Ok(ClickFilter { link, domain, dimensions: filters.into_iter().collect(), ..ClickFilter::default() })
    }
}

#[tonic::async_trait]
impl UrlShortenerService for Shortener {
    type StreamClicksStream = BoxStream<'static, Result<pb::StreamClicksResponse, Status>>;

    async fn create_short_url(
        &self,
        request: Request<pb::CreateShortUrlRequest>,
    ) -> Reply<pb::CreateShortUrlResponse> {
        run(request, async |caller, request| {
            Ok(self
                .0
                .engine
                .create_link(&caller, request.try_into()?)
                .await
                .map_err(renamed("custom_slug"))?
                .into())
        })
        .await
    }

    async fn redirect(&self, request: Request<pb::RedirectRequest>) -> Reply<pb::RedirectResponse> {
        let original_url = visit::follow(&self.0, request.metadata().as_ref(), request.get_ref()).await?;
        Ok(Response::new(pb::RedirectResponse { original_url }))
    }

    async fn get_short_url_info(
        &self,
        request: Request<pb::GetShortUrlInfoRequest>,
    ) -> Reply<pb::GetShortUrlInfoResponse> {
        run(request, async |caller, request| {
            let id = self.0.engine.link_named(&caller, &request.domain, &request.slug).await?;
            let link = self.0.engine.link(&caller, &id).await?;
            let (is_active, link) = (link.status == brevi_engine::Status::Active, pb::ShortUrl::from(link));
            let pb::ShortUrl { slug, original_url, created_at, expires_at, click_count, .. } = link.clone();
            Ok(pb::GetShortUrlInfoResponse {
                slug,
                original_url,
                created_at,
                expires_at,
                click_count,
                is_active,
                link: Some(link),
            })
        })
        .await
    }

    async fn update_short_url(
        &self,
        request: Request<pb::UpdateShortUrlRequest>,
    ) -> Reply<pb::UpdateShortUrlResponse> {
        run(request, async |caller, request| {
            let (id, only_if) = (
                self.0.engine.link_named(&caller, &request.domain, &request.slug).await?,
                precondition(request.if_version),
            );
            let link = self
                .0
                .engine
                .update_link(&caller, &id, request.try_into()?, only_if)
                .await
                .map_err(renamed("new_slug"))?;
            Ok(pb::UpdateShortUrlResponse { link: Some(link.into()) })
        })
        .await
    }

    async fn delete_short_url(
        &self,
        request: Request<pb::DeleteShortUrlRequest>,
    ) -> Reply<pb::DeleteShortUrlResponse> {
        run(request, async |caller, request| {
            let id = self.0.engine.link_named(&caller, &request.domain, &request.slug).await?;
            self.0
                .engine
                .delete_link(&caller, &id, precondition(request.if_version))
                .await
                .map(|()| pb::DeleteShortUrlResponse {})
        })
        .await
    }

    async fn get_usage_stats(
        &self,
        request: Request<pb::GetUsageStatsRequest>,
    ) -> Reply<pb::GetUsageStatsResponse> {
        run(request, async |caller, request| {
            let filter = ClickFilter {
                from: time("start_time", request.start_time)?.map(|time| time.to_string()),
                to: time("end_time", request.end_time)?.map(|time| time.to_string()),
                tz: given(request.time_zone),
                ..self.clicks(&caller, request.domain, request.slug, request.filters).await?
            };
            let query = StatsQuery {
                filter,
                interval: choice("interval", request.interval)?,
                ..StatsQuery::default()
            };
            Ok(self.0.engine.stats(&caller, query).await?.into())
        })
        .await
    }

    async fn list_short_urls(
        &self,
        request: Request<pb::ListShortUrlsRequest>,
    ) -> Reply<pb::ListShortUrlsResponse> {
        run(request, async |caller, request| {
            let page = self.0.engine.list_links(&caller, false, request.try_into()?).await?;
            let (links, next_page_token) =
                (page.items.into_iter().map(Into::into).collect(), page.next_cursor.unwrap_or_default());
            Ok(pb::ListShortUrlsResponse { links, next_page_token })
        })
        .await
    }

    async fn batch_create_short_urls(
        &self,
        request: Request<pb::BatchCreateShortUrlsRequest>,
    ) -> Reply<pb::BatchCreateShortUrlsResponse> {
        run(request, async |caller, batch| {
            let outcomes = self
                .0
                .engine
                .create_links(&caller, batch.requests.into_iter().map(TryInto::try_into).collect())
                .await?;
            let outcomes =
                outcomes.into_iter().map(|outcome| match outcome.map_err(renamed("custom_slug")) {
                    Ok(created) => Outcome::Link(created.into()),
                    Err(error) => Outcome::Error(error.into()),
                });
            Ok(pb::BatchCreateShortUrlsResponse {
                results: outcomes.map(|outcome| pb::CreateResult { outcome: Some(outcome) }).collect(),
            })
        })
        .await
    }

    async fn stream_clicks(
        &self,
        request: Request<pb::StreamClicksRequest>,
    ) -> Reply<Self::StreamClicksStream> {
        run(request, async |caller, request| {
            let filter = self.clicks(&caller, request.domain, request.slug, request.filters).await?;
            let state = (self.0.engine.live_clicks(&caller, filter).await?, self.0.clone());
            let updates = stream::try_unfold(state, async |(mut live, app)| {
                let start = Instant::now();
                while !app.draining.is_cancelled() {
                    let LiveUpdate { clicks, skipped } = live.next().await.map_err(refusal)?;
                    if !clicks.is_empty() || start.elapsed() >= app.heartbeat() {
                        let update = pb::StreamClicksResponse {
                            clicks: clicks.into_iter().map(Into::into).collect(),
                            skipped: skipped as i64,
                        };
                        return Ok(Some((update, (live, app))));
                    }
                }
                Err(refusal(Error::new(Code::Unavailable, "the server is stopping; call again")))
            });
            Ok(stream::iter([Ok(Default::default())]).chain(updates).boxed())
        })
        .await
    }
}

//! Links in and out, as files.

use axum::body::Body;
use brevi_engine::{Code, DateOrder, Error, Format, ImportJob, ImportOptions, LinkImportOptions};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use hyper::header::{CONTENT_DISPOSITION, CONTENT_TYPE, LOCATION};
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use utoipa::IntoParams;

use super::prelude::*;
use crate::rest::body;

const MAX_UPLOAD_BYTES: usize = 1 << 30;
const SLICE_BYTES: usize = 32 * 1024;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportQuery {
    /// Check every row and report on it, but change nothing.
    dry_run: Option<bool>,
    /// Change the links that differ from their rows.
    update: Option<bool>,
    /// The domain for every link, whatever its row says.
    into: Option<String>,
    /// Such as `windows-1252`. Without it, UTF-8 or what a byte-order mark says.
    encoding: Option<String>,
    /// Whether a date such as 03/04/2026 has its day or its month first.
    #[param(inline)]
    date_order: Option<DateOrder>,
    /// A JSON object that says what some columns hold, such as `{"Ziel": "url", "Name": null}`.
    columns: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// `csv` by default.
    #[param(inline)]
    format: Option<Format>,
}

/// Import links
///
/// The body is the file itself, of up to 1 GiB and of any kind that `brevi import` reads. The import goes on after
/// the reply. Sending a file again adds nothing twice.
#[utoipa::path(
    post, path = "/api/v1/imports", tag = "transfer", params(ImportQuery, Idempotency),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = 202, description = "The import has begun", body = ImportJob)),
)]
pub async fn start_import(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<ImportQuery>,
    content: Body,
) -> Reply<impl IntoResponse> {
    let columns = serde_json::from_str(query.columns.as_deref().unwrap_or("{}"));
    let options = LinkImportOptions {
        file: ImportOptions {
            encoding: query.encoding,
            date_order: query.date_order,
            dry_run: query.dry_run == Some(true),
        },
        update: query.update == Some(true),
        into: query.into,
        columns: columns
            .map_err(|error| Error::invalid("columns", format!("columns cannot be read: {error}")))?,
    };
    let upload = app.engine.begin_upload(&caller).await?;
    let no_room = |error| Error::new(Code::Unavailable, format!("the file cannot be stored: {error}"));
    let mut file = tokio::fs::File::from_std(upload.file.reopen().map_err(no_room)?);
    let mut chunks = std::pin::pin!(body::chunks(&app, content, MAX_UPLOAD_BYTES));
    while let Some(chunk) = chunks.try_next().await? {
        file.write_all(&chunk).await.map_err(no_room)?;
    }
    file.flush().await.map_err(no_room)?;
    let job = app.engine.start_import(&caller, upload, options).await?;
    Ok((
        StatusCode::ACCEPTED,
        [(LOCATION, format!("{}/api/v1/imports/{}", app.engine.admin_url().path(), job.id()))],
        Json(job),
    ))
}

/// List imports
///
/// Those of the last day, without their problems and samples.
#[utoipa::path(
    get, path = "/api/v1/imports", tag = "transfer", params(Paging),
    responses((status = 200, description = "A page of imports, newest first", body = Page<ImportJob>)),
)]
pub async fn list_imports(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(paging): Params<Paging>,
) -> Reply<Json<Page<ImportJob>>> {
    Ok(Json(app.engine.import_jobs(&caller, paging).await?))
}

/// Get an import
#[utoipa::path(
    get, path = "/api/v1/imports/{id}", tag = "transfer", params(("id" = String, Path)),
    responses((status = 200, description = "How far it is", body = ImportJob)),
)]
pub async fn get_import(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Json<ImportJob>> {
    Ok(Json(app.engine.import_job(&caller, &id).await?))
}

/// Export links
///
/// All of the workspace's that are not deleted. Password hashes are in it only for a caller who may change links.
/// If it cannot be finished, the connection is cut.
#[utoipa::path(
    get, path = "/api/v1/links/export", tag = "transfer", params(ExportQuery),
    responses((status = 200, description = "The file", content((String = "text/csv"), (String = "application/jsonl")))),
)]
pub async fn export_links(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<ExportQuery>,
) -> Reply<impl IntoResponse> {
    let format = query.format.unwrap_or_default();
    let export = app.engine.export_links(&caller, format)?;
    Ok(download(
        "links",
        format,
        stream::try_unfold(export, async |mut export| Ok(export.next().await?.map(|part| (part, export)))),
    ))
}

pub(super) fn download(
    name: &str,
    format: Format,
    parts: impl stream::Stream<Item = Result<Vec<u8>, Error>> + Send + 'static,
) -> Response {
    let (kind, extension) = match format {
        Format::Csv => ("text/csv; charset=utf-8", "csv"),
        Format::Jsonl => ("application/jsonl", "jsonl"),
    };
    let parts = parts.inspect_err(|error| tracing::error!("an export failed: {}", error.for_operator()));
    let parts = parts.map_ok(|part| in_slices(part.into()).map(Ok::<_, Error>)).try_flatten();
    let headers = [
        (CONTENT_TYPE, kind.into()),
        (CONTENT_DISPOSITION, format!("attachment; filename={name}.{extension}")),
    ];
    (headers, Body::from_stream(parts)).into_response()
}

/// The thread that sends an export also redirects, and does so between the slices.
fn in_slices(part: Bytes) -> impl stream::Stream<Item = Bytes> {
    stream::unfold(part, async |mut rest| {
        tokio::task::yield_now().await;
        (!rest.is_empty()).then(|| (rest.split_to(rest.len().min(SLICE_BYTES)), rest))
    })
}

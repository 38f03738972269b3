//! The OpenAPI document, made from the routes themselves.

use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder, Server};
use utoipa::{OpenApi, PartialSchema};

use super::Failure;

#[derive(OpenApi)]
#[openapi(
    info(title = "Brevi", description = "The REST API of Brevi, a self-hosted URL shortener."),
    security(("bearer" = [])),
    components(schemas(Failure))
)]
struct Outline;

/// The document, as JSON, for the server at `base_url`.
pub fn document(base_url: &str) -> String {
    let mut api = Outline::openapi().merge_from(super::routes::all().into_openapi());
    api.servers = Some(vec![Server::new(base_url)]);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("bearer", bearer);
    let failure = ResponseBuilder::new()
        .description("A refusal (4xx) or a failure (5xx)")
        .content("application/json", Content::new(Some(Ref::from_schema_name("ErrorReply"))))
        .build();
    let workspace = ParameterBuilder::new()
        .name("X-Workspace")
        .parameter_in(ParameterIn::Header)
        .description(Some(
            "The id or name of the workspace to act in, in place of the key's or the user's own",
        ))
        .schema(Some(String::schema()))
        .build();
    for path in api.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete]
            .into_iter()
            .flatten()
        {
            operation.responses.responses.insert("default".into(), failure.clone().into());
            if operation.security.is_none() {
                operation.parameters.get_or_insert_default().push(workspace.clone().into());
            }
        }
    }
    api.to_pretty_json().expect("the document has only text keys") + "\n"
}

//! Every route of the OpenAPI file, with every kind of caller.

use std::collections::BTreeSet;

use brevi_testkit::on_both_stores;

use super::*;

on_both_stores![every_route_admits_just_those_it_should];

const PEOPLE: &str = "admin analytics owner editor viewer";
const EVERYONE: &str = "admin analytics owner editor viewer admin-key owner-key links-key stats-key";
const ACCOUNT: &str = "admin analytics owner editor viewer admin-key owner-key";
const READERS: &str = "admin analytics owner editor viewer admin-key owner-key links-key";
const ANALYSTS: &str = "admin analytics owner editor viewer admin-key owner-key stats-key";
const EDITORS: &str = "admin owner editor admin-key owner-key links-key";
const OWNERS: &str = "admin owner admin-key owner-key";
const OVERSEERS: &str = "admin analytics admin-key";
const ADMINS: &str = "admin admin-key";
const PUBLIC: &str = "";

/// Who may call a route, and a body that gets past parsing and then does no harm.
fn rule(route: &str) -> (&'static str, &'static str) {
    match route {
        "GET /auth"
        | "GET /auth/oidc"
        | "GET /auth/oidc/callback"
        | "POST /auth/setup"
        | "POST /auth/signup"
        | "POST /auth/signup/confirm"
        | "POST /auth/login"
        | "POST /auth/challenge"
        | "POST /auth/reset"
        | "POST /auth/reset/confirm"
        | "POST /auth/invitation"
        | "POST /auth/invitation/preview" => (PUBLIC, "{}"),
        "GET /me" | "GET /workspace" => (EVERYONE, ""),
        "POST /auth/logout"
        | "DELETE /me/sessions/{id}"
        | "POST /me/erase"
        | "POST /me/oidc"
        | "POST /me/totp"
        | "POST /me/totp/disable"
        | "POST /me/totp/recovery-codes" => (PEOPLE, "{}"),
        "POST /me/password" => (PEOPLE, r#"{"new_password": ""}"#),
        "POST /me/totp/enable" => (PEOPLE, r#"{"code": ""}"#),
        "GET /me/notices" | "GET /me/audit" | "GET /me/sessions" | "GET /keys" | "DELETE /keys/{id}"
        | "GET /workspaces" => (ACCOUNT, ""),
        "POST /me/invitation" => (ACCOUNT, r#"{"token": ""}"#),
        "POST /keys" => (ACCOUNT, r#"{"name": ""}"#),
        "POST /workspaces" => ("admin owner editor viewer admin-key owner-key", r#"{"name": ""}"#),
        "GET /links"
        | "GET /links/{id}"
        | "GET /links/{id}/history"
        | "GET /links/{id}/qr"
        | "GET /tags"
        | "GET /links/export"
        | "GET /imports"
        | "GET /imports/{id}"
        | "GET /utm-presets"
        | "GET /domains"
        | "GET /workspace/settings"
        | "GET /workspace/usage" => (READERS, ""),
        "GET /stats"
        | "GET /links/{id}/stats"
        | "GET /clicks"
        | "GET /clicks/export"
        | "GET /clicks/live" => (ANALYSTS, ""),
        "GET /workspace/members" => ("admin owner editor viewer admin-key owner-key", ""),
        "PUT /me/home" => (ACCOUNT, ""),
        "GET /shared/{token}" | "GET /shared/{token}/stats" => (PUBLIC, ""),
        "POST /links/{id}/explain" => (READERS, "{}"),
        "POST /links/explain" => (READERS, r#"{"link": {"url": "example.com"}}"#),
        "GET /sparklines" | "GET /links/{id}/share" => (ANALYSTS, ""),
        "POST /links/{id}/share" => ("admin owner editor admin-key owner-key", ""),
        "DELETE /links/{id}/share" => ("admin owner editor admin-key owner-key", ""),
        "POST /links/{id}/aliases" => (EDITORS, r#"{"slug": ""}"#),
        "PATCH /links/bulk"
        | "DELETE /links/{id}/aliases"
        | "GET /slugs/check"
        | "PUT /utm-presets/{name}"
        | "DELETE /utm-presets/{name}" => (EDITORS, "{}"),
        "POST /imports" => (EDITORS, ""),
        "POST /tags/rename" => (EDITORS, r#"{"from": [], "to": null}"#),
        "POST /domains" => (OWNERS, r#"{"host": ""}"#),
        "PATCH /domains/{id}" | "DELETE /domains/{id}" | "POST /domains/{id}/verify" => (OWNERS, "{}"),
        "POST /links" => (EDITORS, r#"{"url": "example.com"}"#),
        "POST /links/bulk" => (EDITORS, r#"{"links": []}"#),
        "PATCH /links/{id}"
        | "DELETE /links/{id}"
        | "POST /links/{id}/title"
        | "POST /links/{id}/restore"
        | "POST /links/{id}/history/{version}/restore"
        | "DELETE /links/{id}/clicks" => (EDITORS, "{}"),
        "POST /links/{id}/erase"
        | "DELETE /workspace"
        | "GET /workspace/audit"
        | "DELETE /workspace/members/{id}"
        | "GET /workspace/invitations"
        | "DELETE /workspace/invitations/{id}" => (OWNERS, ""),
        "PUT /workspace/settings" => (OWNERS, r#"{"fetch_titles": false, "check_links": false}"#),
        "POST /webhooks" => (OWNERS, r#"{"url": "", "events": []}"#),
        "GET /webhooks"
        | "PATCH /webhooks/{id}"
        | "DELETE /webhooks/{id}"
        | "GET /webhooks/{id}/deliveries"
        | "GET /deliveries/{id}"
        | "POST /deliveries/{id}/replay" => (OWNERS, "{}"),
        "PATCH /workspace" => (OWNERS, r#"{"name": ""}"#),
        "PATCH /workspace/members/{id}" => (OWNERS, r#"{"role": "owner"}"#),
        "POST /workspace/invitations" => (OWNERS, r#"{"email": ""}"#),
        "GET /admin/totals" | "GET /admin/links" | "GET /admin/workspaces" => (OVERSEERS, ""),
        "GET /unknown-slugs"
        | "GET /warnings"
        | "GET /admin/users"
        | "GET /admin/users/{id}"
        | "PATCH /admin/users/{id}"
        | "DELETE /admin/users/{id}"
        | "POST /admin/users/{id}/reset"
        | "GET /admin/users/{id}/keys"
        | "GET /admin/invitations"
        | "DELETE /admin/invitations/{id}"
        | "GET /admin/audit"
        | "GET /admin/code-pool"
        | "GET /admin/plans"
        | "PATCH /admin/plans/{name}"
        | "DELETE /admin/plans/{name}"
        | "GET /admin/settings"
        | "POST /admin/signing-keys" => (ADMINS, "{}"),
        "POST /admin/invitations" => (ADMINS, r#"{"email": ""}"#),
        "PUT /admin/settings" => (ADMINS, r#"{"signup": false}"#),
        "GET /admin/screening"
        | "POST /admin/screening/refresh"
        | "GET /admin/screening/entries"
        | "DELETE /admin/screening/entries/{id}"
        | "GET /admin/reports"
        | "GET /admin/anonymous" => (ADMINS, "{}"),
        "POST /admin/screening/check" => (ADMINS, r#"{"url": ""}"#),
        "POST /admin/screening/entries" => {
            (ADMINS, r#"{"subject": "host", "action": "block", "values": []}"#)
        }
        "POST /admin/links/{id}/ruling" => (ADMINS, r#"{"ruling": "dismiss"}"#),
        "PUT /admin/anonymous" => (ADMINS, r#"{"enabled": true}"#),
        _ if route.contains(" /public/") => (PUBLIC, "{}"),
        _ => panic!("say here who may call {route}"),
    }
}

fn every_route_admits_just_those_it_should(store: Store) {
    // With no worker, no title is fetched.
    let site = Site::without_worker(instance(store));
    let owner = site.person("owner", &[]);
    let key = |scopes: &[&str]| {
        site.server.client(text(&owner.post(KEYS, &json!({"name": "k", "scopes": scopes})).json(201), "key"))
    };
    let (banned, outsider) = (site.user("banned"), site.person("outsider", &[]));
    site.update_user("banned", json!({"banned": true})).json(200);
    let callers = [
        ("admin", site.person("root", &["--role", "admin"])),
        ("analytics", site.person("analyst", &["--role", "analytics"])),
        ("owner", owner.clone()),
        ("editor", site.join(&owner, "editor", "editor")),
        ("viewer", site.join(&owner, "viewer", "viewer")),
        ("admin-key", site.api.clone()),
        ("owner-key", site.user("owner")),
        ("links-key", key(&["links:read", "links:write"])),
        ("stats-key", key(&["stats:read"])),
    ];
    let forged = site.browser(&site.log_in("root", PASSWORD)).with("x-csrf-token", "");
    let document = site.visitor.get("/api/openapi.json").json(200);
    let operations = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods
            .as_object()
            .unwrap()
            .iter()
            .map(move |(method, operation)| (method.to_uppercase(), path, operation))
    });
    let mut operations = Vec::from_iter(operations);
    operations.sort_by_key(|(_, path, _)| path.ends_with("/logout"));
    owner.post(LINKS, &url(0)).json(201);
    for (method, template, operation) in operations {
        let route = format!("{method} {}", &template["/api/v1".len()..]);
        let (allowed, body) = rule(&route);
        let call = |client: &Client| {
            let link = template.contains("/links/{id}").then(|| {
                site.api
                    .with("x-workspace", "owner")
                    .post(LINKS, &json!({"url": "example.com", "reuse": false}))
                    .json(201)
            });
            let path = template
                .replace("{id}", link.as_ref().map_or("usr_0000000000000000", |link| text(link, "id")));
            let query = match &*route {
                // A stream that is allowed would not end, so it is asked for in a way that fails later.
                "GET /clicks/live" => "?tz=x",
                "GET /sparklines" => "?links=x",
                "GET /slugs/check" | "DELETE /links/{id}/aliases" => "?slug=own",
                _ => "",
            };
            client.send(
                &method,
                &(path.replace("{version}", "1").replace("{name}", "spare").replace("{token}", "x") + query),
                body,
            )
        };
        assert_eq!(operation["security"] == json!([{}]), allowed == PUBLIC, "{route}");
        if allowed == PUBLIC {
            assert!(matches!(call(&site.visitor).status, 200 | 400 | 404), "{route}");
            continue;
        }
        for nobody in [&site.visitor, &site.server.client("brv_wrong"), &banned] {
            assert_eq!(call(nobody).status, 401, "{route}");
        }
        assert!(
            route.ends_with("/logout") || call(&outsider.with("x-workspace", "owner")).status == 404,
            "{route}"
        );
        assert!(!template.contains("/v1/links/{id}") || call(&outsider).status == 404, "{route}");
        assert!(method == "GET" || call(&forged).status == 403, "{route}");
        let admitted = callers.iter().filter(|(name, client)| {
            let reply = call(&client.with("x-workspace", "owner"));
            assert!(
                reply.status < 500 && reply.status != 401 && !reply.text.contains("missing field"),
                "{name}, {route}: {reply:?}"
            );
            assert!(
                reply.status != 404 || !template.contains("/links") || route == "DELETE /links/{id}/aliases",
                "{name}, {route}"
            );
            reply.status != 403
        });
        assert_eq!(
            BTreeSet::from_iter(admitted.map(|(name, _)| *name)),
            allowed.split(' ').collect(),
            "{route}"
        );
    }
}

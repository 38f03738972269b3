use brevi_testkit::on_both_stores;

use super::*;

on_both_stores![
    members_share_links_that_outlast_them,
    only_an_admins_invitation_makes_an_account,
    a_workspace_always_has_an_owner_and_a_user_a_workspace
];

const INVITATIONS: &str = "/api/v1/workspace/invitations";

fn members_share_links_that_outlast_them(store: Store) {
    let site = Site::start(store);
    let ann = site.person("ann", &[]);
    let team = ann.post("/api/v1/workspaces", &json!({"name": "team"})).json(201);
    let owner = ann.with("x-workspace", "team");
    let bo = site.join(&owner, "bo", "editor");
    let link = bo.post(LINKS, &json!({"url": "https://example.com/1", "tags": ["shared"]})).json(201);
    assert_eq!(link["workspace_id"], team["id"]);
    assert_eq!((items(&owner, &format!("{LINKS}?tag=shared")).len(), items(&ann, LINKS).len()), (1, 0));
    assert_eq!(column(&bo, "/api/v1/workspaces", "role"), ["owner", "editor"]);
    let key = site.server.client(text(&bo.post(KEYS, &json!({"name": "k"})).json(201), "key"));
    let member = format!("{MEMBERS}/{}", user_id(&bo));
    owner.send("PATCH", &member, r#"{"role": "viewer"}"#).json(200);
    key.post(LINKS, &url(2)).refusal(403, "FORBIDDEN");
    assert_eq!(owner.send("DELETE", &member, "").status, 204);
    key.get(LINKS).refusal(401, "UNAUTHORIZED");
    assert_eq!(items(&owner, "/api/v1/workspace/audit?kind=key.revoked").len(), 1);
    assert_eq!(
        bo.get(LINKS).refusal(404, "NOT_FOUND"),
        bo.with("x-workspace", "nowhere").get(LINKS).refusal(404, "NOT_FOUND")
    );
    assert_eq!(site.follow(&link), found("https://example.com/1"));
    owner.send("PATCH", &path(&link), r#"{"title": "ours"}"#).json(200);
}

fn only_an_admins_invitation_makes_an_account(store: Store) {
    let site = Site::start(store);
    let (ann, bo) = (site.person("ann", &["--plan", "free"]), site.person("bo", &[]));
    let invite = |by: &Client, name: &str| by.post(INVITATIONS, &json!({"email": email(name)})).json(201);
    let sign_up = |invitation: &Value| {
        site.visitor.post(
            "/api/v1/auth/invitation",
            &json!({"token": token_in(text(invitation, "link")), "password": PASSWORD}),
        )
    };
    let accept = |who: &Client, invitation: &Value| {
        who.post("/api/v1/me/invitation", &json!({"token": token_in(text(invitation, "link"))}))
    };
    let (to_nobody, to_bo) = (invite(&ann, "nobody"), invite(&ann, "bo"));
    assert_eq!(sign_up(&to_nobody).refusal(403, "FORBIDDEN"), sign_up(&to_bo).refusal(403, "FORBIDDEN"));
    accept(&bo, &to_nobody).refusal(403, "FORBIDDEN");
    sign_up(&invite(&site.api, "bo")).refusal(403, "FORBIDDEN");
    let again = invite(&ann, "bo");
    accept(&bo, &to_bo).refusal(400, "INVALID_TOKEN");
    let revoke = format!("{INVITATIONS}/{}", text(&again, "id"));
    assert_eq!([bo.send("DELETE", &revoke, "").status, ann.send("DELETE", &revoke, "").status], [404, 204]);
    accept(&bo, &again).refusal(400, "INVALID_TOKEN");
    assert_eq!(column(&ann, INVITATIONS, "email"), ["nobody@example.com"]);

    let cy = site.bearer(&sign_up(&invite(&site.api, "cy")));
    assert_eq!(site.read(&cy.post(LINKS, &url(1)).json(201))["workspace_id"], "wsp_0000000000000001");
    site.api.send("PATCH", &format!("{MEMBERS}/cy@example.com"), r#"{"role": "owner"}"#).json(200);
    cy.send("DELETE", &format!("{MEMBERS}/admin@example.com"), "").refusal(409, "CONFLICT");
    cy.with("x-workspace", "cy").send("PUT", "/api/v1/me/home", "").json(200);
    assert!(items(&cy, LINKS).is_empty());
    let root = site.person("root", &["--role", "admin"]);
    let spare =
        root.post("/api/v1/admin/invitations", &json!({"email": email("spare"), "role": "admin"})).json(201);
    site.update_user("root", json!({"role": "user"})).json(200);
    sign_up(&spare).refusal(400, "INVALID_TOKEN");
    assert_eq!(column(&root, "/api/v1/workspaces", "name"), ["root"]);
}

fn a_workspace_always_has_an_owner_and_a_user_a_workspace(store: Store) {
    let (site, here) = (Site::start(store), "/api/v1/workspace");
    let ann = site.person("ann", &["--plan", "free"]);
    let (bo, herself) = (site.join(&ann, "bo", "editor"), format!("{MEMBERS}/{}", user_id(&ann)));
    let link = bo.post(LINKS, &url(1)).json(201);
    assert_eq!(link["expiry_from_plan"], true);
    ann.send("DELETE", &herself, "").refusal(409, "CONFLICT");
    ann.send("PATCH", &herself, r#"{"role": "viewer"}"#).refusal(409, "CONFLICT");
    ann.send("PATCH", &format!("{MEMBERS}/{}", user_id(&bo)), r#"{"role": "owner"}"#).json(200);
    ann.send("DELETE", &herself, "").refusal(409, "CONFLICT");
    assert_eq!(bo.send("DELETE", &format!("{MEMBERS}/ann@example.com"), "").status, 204);
    assert!(items(&ann, LINKS).is_empty());
    brevi_testkit::wait_until("the new sponsor's plan to hold", || {
        bo.get(&path(&link)).json(200)["expires_at"].is_null()
    });

    for (name, status) in [("default", 409), ("Two Words", 400), ("", 400), ("ours", 200)] {
        assert_eq!(bo.send("PATCH", here, json!({"name": name}).to_string()).status, status);
    }
    bo.send("DELETE", here, "").refusal(409, "CONFLICT");
    assert_eq!([bo.send("DELETE", &path(&link), "").status, bo.send("DELETE", here, "").status], [204, 204]);
    bo.get(LINKS).refusal(404, "NOT_FOUND");
    assert_eq!(site.follow(&link).0, 410);
    site.api.send("DELETE", here, "").refusal(409, "CONFLICT");
}

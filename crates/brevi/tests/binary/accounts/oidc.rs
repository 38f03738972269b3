use brevi_testkit::{Peer, free_port, on_both_stores};

use super::*;

on_both_stores![
    only_a_verified_address_opens_or_makes_an_account,
    an_identity_can_be_linked_and_still_needs_the_second_factor
];

const BASE: &str = "https://s.example.com";

struct Sso {
    site: Site,
    issuer: String,
    _provider: Peer,
}

fn cookies(reply: &Reply) -> Vec<String> {
    reply
        .headers
        .get_all("set-cookie")
        .iter()
        .map(|line| line.to_str().unwrap().split(';').next().unwrap().to_owned())
        .collect()
}

impl Sso {
    fn start(store: Store) -> Self {
        let port = free_port();
        let (issuer, _provider) = (
            format!("http://127.0.0.1:{port}"),
            Peer::oidc_provider(port, &format!("{BASE}/api/v1/auth/oidc/callback")),
        );
        let settings = [
            ("BASE_URL", BASE),
            ("OIDC_ISSUER", &issuer),
            ("OIDC_CLIENT_ID", "brevi"),
            ("OIDC_CLIENT_SECRET", "a secret & more"),
            ("OIDC_DOMAINS", "staff.example"),
        ];
        let instance = settings
            .into_iter()
            .fold(instance(store), |instance, (name, value)| instance.with(&format!("BREVI_{name}"), value));
        Self { site: Site::of(instance), issuer, _provider }
    }

    /// Signs in at the provider, and returns the path that it sends the browser back to.
    fn visit_provider(&self, url: &str, who: &str) -> String {
        assert!(url.contains("code_challenge_method=S256"));
        let (mut next, mut jar) = (format!("{url}&login_hint={}", escape(who)), Vec::new());
        while !next.starts_with(BASE) {
            let path = next.trim_start_matches(&self.issuer);
            assert!(path.starts_with('/'), "{path}");
            let reply = Client::new(self.issuer.clone()).with("cookie", &jar.join("; ")).get(path);
            jar.splice(0..0, cookies(&reply));
            next = reply.header("location").to_owned();
        }
        next[BASE.len()..].to_owned()
    }

    fn sign_in(&self, who: &str) -> Reply {
        let start = self.site.visitor.get("/api/v1/auth/oidc");
        self.site
            .visitor
            .with("cookie", &cookies(&start)[0])
            .get(&self.visit_provider(start.header("location"), who))
    }

    #[track_caller]
    fn user(&self, who: &str) -> Value {
        let reply = self.sign_in(who);
        assert_eq!(reply.header("location"), format!("{BASE}/dashboard"), "{reply:?}");
        self.site.visitor.with("cookie", &cookies(&reply)[1]).get(ME).json(200)["user"].clone()
    }
}

fn only_a_verified_address_opens_or_makes_an_account(store: Store) {
    let sso = Sso::start(store);
    let site = &sso.site;
    for who in [
        "mallory admin@example.com unverified",
        "eve eve@staff.example unverified",
        "stranger stranger@example.com verified",
    ] {
        sso.sign_in(who).refusal(403, "FORBIDDEN");
    }
    sso.sign_in("").refusal(401, "UNAUTHORIZED");
    assert_eq!(sso.user("root Admin@example.com verified")["role"], "admin");
    assert_eq!(sso.user("root renamed@example.com unverified")["email"], "admin@example.com");
    assert_eq!(sso.user("sam sam@staff.example verified")["plan"], "unlimited");
    site.api
        .post("/api/v1/admin/invitations", &json!({"email": email("guest"), "plan": "premium"}))
        .json(201);
    assert_eq!(sso.user("guest guest@example.com verified")["plan"], "premium");
    site.instance.output(&["user", "signup", "open"]);
    assert_eq!(sso.user("stranger stranger@example.com verified")["plan"], "free");
    site.update_user("stranger", json!({"banned": true})).json(200);
    sso.sign_in("stranger stranger@example.com verified").refusal(403, "FORBIDDEN");

    let [start, another] = [(); 2].map(|()| site.visitor.get("/api/v1/auth/oidc"));
    let back = sso.visit_provider(start.header("location"), "sam sam@staff.example verified");
    for cookie in ["", &cookies(&another)[0]] {
        site.visitor.with("cookie", cookie).get(&back).refusal(401, "UNAUTHORIZED");
    }
    let finish = || site.visitor.with("cookie", &cookies(&start)[0]).get(&back).status;
    assert_eq!([finish(), finish()], [303, 401]);
}

fn an_identity_can_be_linked_and_still_needs_the_second_factor(store: Store) {
    let (sso, who) = (Sso::start(store), "a1 someone@example.net unverified");
    let (site, confirmation) = (&sso.site, json!({"password": PASSWORD}));
    let link = |person: &Client| {
        let start = person.post("/api/v1/me/oidc", &confirmation);
        site.visitor
            .with("cookie", &cookies(&start)[0])
            .get(&sso.visit_provider(text(&start.json(200), "url"), who))
            .status
    };
    let ann = site.person("ann", &[]);
    assert_eq!([link(&ann), link(&site.person("bo", &[]))], [303, 403]);
    assert_eq!(sso.user(who)["email"], "ann@example.com");

    let secret = ann.post("/api/v1/me/totp", &confirmation).json(200);
    ann.post("/api/v1/me/totp/enable", &json!({"code": super::totp::code(&secret, 0)})).json(200);
    let challenged = sso.sign_in(who);
    assert_eq!(cookies(&challenged), ["__Host-brevi_oidc="]);
    let answer = |code: &str| {
        site.visitor.post(
            "/api/v1/auth/challenge",
            &json!({"token": token_in(challenged.header("location")), "code": code}),
        )
    };
    answer("000000").refusal(401, "WRONG_CREDENTIALS");
    site.bearer(&answer(&super::totp::code(&secret, 30))).get(ME).json(200);
    answer("000000").refusal(400, "INVALID_TOKEN");
}

#[test]
fn a_provider_that_is_down_stops_only_its_own_sign_ins() {
    let issuer = format!("http://127.0.0.1:{}", free_port());
    let site = Site::of(
        instance(Store::sqlite()).with("BREVI_OIDC_ISSUER", issuer).with("BREVI_OIDC_CLIENT_ID", "brevi"),
    );
    site.visitor.get("/api/v1/auth/oidc").refusal(503, "UNAVAILABLE");
    assert!(site.server.log().contains("OpenID Connect provider failed"));
    site.named("works");
}

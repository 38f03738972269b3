//! How long things last.

use std::sync::Arc;
use std::time::Duration;

use brevi_testkit::{Store, on_both_stores};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{config, key, run};
use crate::clock::DAY;
use crate::*;

on_both_stores![
    links_with_tokens_expire,
    sessions_and_addresses_last_as_long_as_stated,
    a_plans_expiry_is_announced_and_can_be_lifted_until_the_grace_ends,
    an_idempotency_key_lasts_a_day
];

const MINUTE: Duration = Duration::from_secs(60);

async fn open(store: &Store) -> Arc<Engine> {
    let clock = Clock::default();
    clock.set(Time::from_second(1_800_000_000));
    Engine::open(Config { erase_after_days: Some(7), ..config(store, &clock) }).await.unwrap()
}

/// Moves the clock on, once the writes in the background are done, and does the upkeep.
async fn pass(engine: &Arc<Engine>, span: Duration) {
    tokio::task::yield_now().await;
    engine.write(|_, _| Ok(())).await.unwrap();
    engine.clock().set(engine.clock().now().plus(span));
    engine.standings.forget_all();
    engine.clone().forget_old_rows().await.unwrap();
    engine.clone().remind_of_expiries().await.unwrap();
    engine.clone().erase_ended_links().await.unwrap();
}

fn origin() -> Arc<Origin> {
    Origin::new(1, Some([203, 0, 113, 7].into()), b"agent", None)
}

fn input<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

async fn call(engine: &Arc<Engine>, credentials: Credentials<'_>) -> Result<Caller> {
    engine.authenticate(credentials, None, Purpose::Read, origin()).await
}

async fn set_up(engine: &Arc<Engine>, link: &str) -> Result<SignedIn> {
    let token = link.split_once("#token=").unwrap().1;
    engine
        .set_up(
            origin(),
            input(json!({"token": token, "email": "root@example.com", "password": "long enough"})),
        )
        .await
}

fn links_with_tokens_expire(store: Store) {
    run(async {
        let engine = open(&store).await;
        let stale = engine.setup_link().await.unwrap().unwrap();
        pass(&engine, MINUTE).await;
        let fresh = engine.setup_link().await.unwrap().unwrap();
        engine.clock().set(engine.clock().now().plus(MINUTE * 59));
        assert_eq!(set_up(&engine, &stale).await.err().unwrap().code, Code::InvalidToken);
        set_up(&engine, &fresh).await.unwrap();

        let operator = engine.operator("default").await.unwrap();
        let link = engine
            .invite_user(&operator, input(json!({"email": "ann@example.com"})))
            .await
            .unwrap()
            .link
            .unwrap();
        let preview = async || {
            engine.preview_invitation(input(json!({"token": link.split_once('=').unwrap().1}))).await.is_ok()
        };
        pass(&engine, DAY * 7 - MINUTE).await;
        assert!(preview().await);
        engine.clock().set(engine.clock().now().plus(MINUTE));
        assert!(!preview().await);
    });
}

fn sessions_and_addresses_last_as_long_as_stated(store: Store) {
    run(async {
        let engine = open(&store).await;
        let used = set_up(&engine, &engine.setup_link().await.unwrap().unwrap()).await.unwrap();
        let log_in = async || {
            engine
                .log_in(origin(), input(json!({"email": "root@example.com", "password": "long enough"})))
                .await
                .unwrap()
        };
        let (idle, unused, jwt) =
            (log_in().await, log_in().await, json!(used)["token"].as_str().unwrap().to_owned());
        let works = async |session: &SignedIn| {
            call(&engine, Credentials::Cookie { session: &session.cookie, csrf_token: "" }).await.is_ok()
        };
        pass(&engine, MINUTE * 14).await;
        assert!(
            works(&used).await
                && works(&idle).await
                && call(&engine, Credentials::Bearer(&jwt)).await.is_ok()
        );
        pass(&engine, MINUTE).await;
        assert!(!works(&unused).await && call(&engine, Credentials::Bearer(&jwt)).await.is_err());
        let operator = engine.operator("default").await.unwrap();
        let trail = async || json!(engine.audit(&operator, AuditQuery::default()).await.unwrap()).to_string();
        for _ in 0..4 {
            pass(&engine, DAY * 22).await;
            assert!(works(&used).await && trail().await.contains("203.0.113.7"));
        }
        assert!(!works(&idle).await);
        pass(&engine, DAY * 2).await;
        assert!(
            !works(&used).await
                && !trail().await.contains("203.0.113.7")
                && trail().await.contains("auth.logged_in")
        );
        log_in().await;
        assert_eq!(trail().await.matches("signing_key_rotated").count(), 2);
    });
}

fn a_plans_expiry_is_announced_and_can_be_lifted_until_the_grace_ends(store: Store) {
    run(async {
        let (engine, link) =
            (open(&store).await, || NewLink { url: "example.com".into(), ..NewLink::default() });
        let mut users = Vec::new();
        for name in ["ann", "bo"] {
            let caller = call(&engine, Credentials::Bearer(&key(&engine, name, "free").await)).await.unwrap();
            users.push((engine.create_link(&caller, link()).await.unwrap().link, caller));
        }
        let [(lifted, ann), (lost, bo)] = &users[..] else { panic!() };
        let notices = async || engine.notices(ann, Paging::default()).await.unwrap().items.len();
        let status =
            async |link: &Link, caller| engine.link(caller, &link.id).await.ok().map(|link| link.status);
        pass(&engine, DAY * 26).await;
        let deleted = engine.create_link(ann, link()).await.unwrap();
        assert!(!deleted.is_reused && notices().await == 0);
        engine.delete_link(ann, &deleted.link.id, Precondition::default()).await.unwrap();
        pass(&engine, DAY).await;
        assert_eq!(notices().await, 1);
        pass(&engine, DAY * 5).await;
        assert_eq!(
            [status(lifted, ann).await, status(&deleted.link, ann).await],
            [Some(Status::Expired), Some(Status::Deleted)]
        );
        let operator = engine.operator("default").await.unwrap();
        engine
            .update_user(&operator, "ann@example.com".into(), input(json!({"plan": "premium"})))
            .await
            .unwrap();
        pass(&engine, DAY * 5).await;
        assert_eq!(
            [status(lifted, ann).await, status(&deleted.link, ann).await, status(lost, bo).await],
            [Some(Status::Active), None, None]
        );
        assert!(matches!(
            engine.visit(&Visit { path: &format!("/{}", lost.slug), ..Visit::default() }, None).await,
            Ok(Answer::Gone(_))
        ));
        assert_eq!(notices().await, 1);
    });
}

fn an_idempotency_key_lasts_a_day(store: Store) {
    run(async {
        let engine = open(&store).await;
        let mut caller = engine.operator("default").await.unwrap();
        caller.origin = Origin::new(1, None, b"", IdempotencyKey::parse(b"k").ok());
        let create = async || {
            engine
                .create_link(&caller, input(json!({"url": "example.com", "reuse": false})))
                .await
                .unwrap()
                .link
                .id
        };
        let first = create().await;
        pass(&engine, DAY - MINUTE).await;
        assert_eq!(create().await, first);
        pass(&engine, MINUTE).await;
        assert_ne!(create().await, first);
    });
}

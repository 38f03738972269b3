//! Every route of the API.

mod account;
mod admin;
mod aliases;
mod bulk;
mod clicks;
mod domains;
mod fetching;
mod links;
mod oidc;
mod public;
mod screening;
mod security;
mod share;
mod signin;
mod stats;
mod tags;
mod tools;
mod transfer;
mod users;
mod webhooks;
mod workspace;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;

/// What each file of routes needs.
mod prelude {
    pub use axum::Json;
    pub use axum::extract::State;
    pub use axum::response::{IntoResponse, Response};
    pub use brevi_engine::{Page, Paging};
    pub use hyper::StatusCode;

    pub use crate::rest::auth::{Authenticated, Stranger};
    pub use crate::rest::extract::{Id, Input, Params, Reply, Shared};
    pub use crate::rest::headers::Idempotency;

    pub fn created<T>(made: T) -> (StatusCode, Json<T>) {
        (StatusCode::CREATED, Json(made))
    }

    pub fn done((): ()) -> StatusCode {
        StatusCode::NO_CONTENT
    }
}

/// A line for each path.
macro_rules! paths {
    ($($($module:ident::$handler:ident),+;)*) => {{
        let router = OpenApiRouter::new();
        $(let router = {
            // Inlined, they would make one function of over a megabyte.
            #[inline(never)]
            fn add(router: OpenApiRouter<Arc<App>>) -> OpenApiRouter<Arc<App>> {
                router.routes(routes!($($module::$handler),+))
            }
            add(router)
        };)*
        router
    }};
}

pub fn all() -> OpenApiRouter<Arc<App>> {
    paths! {
        links::create_link, links::list_links;
        bulk::create_links, bulk::edit_links;
        links::get_link, links::update_link, links::delete_link;
        links::restore_link;
        links::erase_link;
        links::list_link_history;
        links::restore_link_version;
        fetching::fetch_title;
        aliases::add_alias, aliases::remove_alias;
        aliases::check_slug;
        tools::explain;
        tools::explain_draft;
        tools::get_qr_code;
        tags::list_tags;
        tags::rename_tags;
        tags::list_utm_presets;
        tags::set_utm_preset, tags::delete_utm_preset;
        domains::list_domains, domains::add_domain;
        domains::update_domain, domains::remove_domain;
        domains::verify_domain;
        transfer::start_import, transfer::list_imports;
        transfer::get_import;
        transfer::export_links;

        stats::get_stats;
        stats::get_link_stats;
        stats::get_sparklines;
        share::get_share, share::share, share::unshare;
        share::get_shared_link;
        share::get_shared_stats;
        clicks::list_clicks;
        clicks::follow_clicks;
        clicks::export_clicks;
        clicks::erase_clicks;
        stats::list_unknown_slugs;
        stats::list_warnings;

        signin::get_ways_in;
        signin::set_up;
        signin::sign_up;
        signin::confirm_signup;
        signin::log_in;
        signin::answer_challenge;
        signin::log_out;
        signin::request_reset;
        signin::reset_password;
        signin::preview_invitation;
        signin::accept_as_new_user;
        oidc::start_oidc;
        oidc::finish_oidc;
        oidc::link_oidc;

        account::get_profile;
        account::erase_own_account;
        account::make_home;
        account::list_notices;
        account::list_own_audit;
        account::accept_invitation;
        account::create_key, account::list_keys;
        account::revoke_key;
        account::create_workspace, account::list_workspaces;
        security::change_password;
        security::list_sessions;
        security::revoke_session;
        security::begin_totp;
        security::enable_totp;
        security::disable_totp;
        security::renew_recovery_codes;

        workspace::get_workspace, workspace::rename_workspace, workspace::erase_workspace;
        fetching::get_workspace_settings, fetching::set_workspace_settings;
        workspace::get_usage;
        workspace::list_workspace_audit;
        workspace::list_members;
        workspace::update_member, workspace::remove_member;
        workspace::invite_member, workspace::list_invitations;
        workspace::revoke_invitation;
        webhooks::list_webhooks, webhooks::create_webhook;
        webhooks::update_webhook, webhooks::delete_webhook;
        webhooks::list_deliveries;
        webhooks::get_delivery;
        webhooks::replay_delivery;

        users::list_users;
        users::get_user, users::update_user, users::erase_user;
        users::send_reset;
        users::list_user_keys;
        users::invite_user, users::list_all_invitations;
        users::revoke_any_invitation;
        admin::get_totals;
        admin::list_all_links;
        admin::list_all_workspaces;
        admin::list_audit;
        admin::get_code_pool;
        admin::list_plans;
        admin::set_plan, admin::delete_plan;
        admin::get_settings, admin::set_settings;
        admin::rotate_signing_key;
        admin::get_anonymous_settings, admin::set_anonymous_settings;

        screening::get_screening;
        screening::refresh_feeds;
        screening::judge_url;
        screening::list_entries, screening::add_entries;
        screening::remove_entry;
        screening::list_reported_links;
        screening::rule_on_link;
        public::report_link;
        public::get_captcha;
        public::create_anonymous_link;
        public::get_anonymous_link, public::update_anonymous_link, public::delete_anonymous_link;
    }
}

//! The names that are not slugs.

use std::collections::HashSet;

use super::fold;

/// First path segments that the server answers itself.
const ROUTES: [&str; 9] = [
    "api",
    "dashboard",
    "health",
    "metrics",
    "rest",
    "yourls-api.php",
    ".well-known",
    "robots.txt",
    "favicon.ico",
];

/// Whether `path`, taken after the base URL and its slash, is under one of the server's routes.
pub fn is_route(path: &str) -> bool {
    ROUTES.contains(&path.split_once('/').map_or(path, |(first, _)| first))
}

/// The routes with everything under them, and the operator's list of whole slugs, in any case.
pub(crate) struct Reserved(HashSet<String>);

impl Reserved {
    pub(crate) fn new(slugs: &[String]) -> Self {
        Self(slugs.iter().map(|slug| fold(slug)).collect())
    }

    pub(crate) fn contains(&self, slug: &str) -> bool {
        let folded = fold(slug);
        is_route(&folded) || self.0.contains(&folded)
    }
}

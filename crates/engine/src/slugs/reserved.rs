//! The names that are not slugs.

use std::collections::HashSet;

use super::fold;

/// First path segments that the server answers itself, on the main domain.
const ROUTES: [&str; 6] = ["api", "dashboard", "health", "metrics", "rest", "yourls-api.php"];
/// Those that browsers and crawlers ask of any domain.
const EVERYWHERE: [&str; 3] = [".well-known", "robots.txt", "favicon.ico"];

fn first_segment(path: &str) -> &str {
    path.split_once('/').map_or(path, |(first, _)| first)
}

/// Whether `path`, taken after the base URL and its slash, is under one of the server's routes.
pub fn is_route(path: &str) -> bool {
    ROUTES.contains(&first_segment(path)) || is_never_a_slug(path)
}

pub(crate) fn is_never_a_slug(path: &str) -> bool {
    EVERYWHERE.contains(&first_segment(path))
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

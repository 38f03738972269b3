//! Refuses what the lists and Safe Browsing know to be bad, when a link is made or changed.

use std::sync::Arc;

use super::canonical::Canonical;
use super::entries::Action;
use super::lists::Ground;
use super::{Flag, Lists, Source};
use crate::links::Fields;
use crate::{Caller, Code, Engine, Error, Result, Role};

fn refusal(field: &str, url: &str, source: Source) -> Error {
    let why = match source {
        Source::Admin | Source::List => "is on this instance's block list",
        Source::Feed => "is on a list of suspected phishing and malware",
        Source::VirusTotal => "is suspected of being harmful, according to VirusTotal",
        Source::SafeBrowsing => {
            "is suspected of being deceptive or harmful (advisory provided by Google: \
             https://developers.google.com/safe-browsing/v4/advisory)"
        }
    };
    let message = format!(
        "the destination on {:.253} {why}; if that is a mistake, ask an admin",
        Canonical::of(url).host()
    );
    Error::new(Code::DestinationBlocked, message).in_field(field)
}

impl Lists {
    pub(crate) fn admit_url(&self, caller: &Caller, field: &str, url: &str) -> Result<()> {
        if Flag::blocks(self.flag_of_maker(caller.user)) {
            return Err(Error::new(Code::Forbidden, "an admin has blocked this account's links"));
        }
        match self.flag_of_url(url) {
            Some(flag) if Flag::blocks(Some(flag)) => Err(refusal(field, url, flag.source)),
            _ => Ok(()),
        }
    }

    /// A blocked destination that the link already has does not stand in the way of other changes.
    pub(crate) fn admit_link(&self, caller: &Caller, link: &Fields, before: Option<&Fields>) -> Result<()> {
        link.destinations_since(before).try_for_each(|(field, url)| self.admit_url(caller, field, url))
    }

    pub(crate) fn admit_slug(&self, caller: &Caller, slug: &str) -> Result<()> {
        match if caller.role == Role::Admin { None } else { self.brands.find(slug) } {
            None => Ok(()),
            Some(brand) => {
                let message = format!(
                    "the slug `{slug}` looks like the name {brand}, which only an admin may use; choose another"
                );
                Err(Error::new(Code::SlugReserved, message).in_field("slug"))
            }
        }
    }

    /// Whether an outside service's word on `url` could change anything.
    pub(super) fn is_open_to_advice(&self, url: &Canonical) -> bool {
        !matches!(self.ground(url), Some(Ground::Entry(Action::Allow | Action::Block, _) | Ground::Feed(_)))
    }
}

impl Engine {
    /// An outcome for each link, before anything is fetched or promised. The write asks the lists again.
    pub(crate) async fn screen(
        self: &Arc<Self>,
        caller: &Caller,
        links: &[(&Fields, Option<&Fields>)],
    ) -> Result<Vec<Result<()>>> {
        self.load_feeds_first().await?;
        let (lists, mut outcomes) = (self.recent_lists().await?, Vec::with_capacity(links.len()));
        for (link, before) in links {
            outcomes.push(lists.admit_link(caller, link, *before));
            if outcomes.len() % 256 == 0 {
                tokio::task::yield_now().await;
            }
        }
        if self.config.abuse.safe_browsing.is_none() {
            return Ok(outcomes);
        }
        let admitted = links.iter().enumerate().filter(|(index, _)| outcomes[*index].is_ok());
        let wanted = admitted.flat_map(|(index, (link, before))| {
            link.destinations_since(*before).map(move |(field, url)| (index, field, url))
        });
        let wanted = Vec::from_iter(wanted);
        let listed =
            self.listed_by_google(lists, wanted.iter().map(|(.., url)| (*url).to_owned()).collect()).await;
        for (index, field, url) in wanted.into_iter().filter(|(.., url)| listed.contains(*url)) {
            outcomes[index] = Err(refusal(field, url, Source::SafeBrowsing));
        }
        Ok(outcomes)
    }

    /// For a domain's URLs, each with its field. The write asks the lists.
    pub(crate) async fn screen_urls(self: &Arc<Self>, mut urls: Vec<(&str, String)>) -> Result<()> {
        self.load_feeds_first().await?;
        if self.config.abuse.safe_browsing.is_some() {
            let asked = urls.iter().map(|(_, url)| url.clone()).collect();
            let listed = self.listed_by_google(self.recent_lists().await?, asked).await;
            urls.retain(|(_, url)| listed.contains(url));
            urls.iter().try_for_each(|(field, url)| Err(refusal(field, url, Source::SafeBrowsing)))?;
        }
        Ok(())
    }
}

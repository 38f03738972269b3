//! The columns of a file of links, and the names that other programs and people give them.

use std::collections::BTreeMap;

use super::sheet::Layout;
use crate::named::named;

named! {
    /// What a column of a file of links holds.
    // Those before `Aliases` are the link's two addresses.
    #[schema(as = ImportField)]
    pub enum Field {
        Url = "url",
        Slug = "slug",
        Domain = "domain",
        ShortUrl = "short_url",
        CustomUrl = "custom_url",
        Link = "link",
        Source = "source",
        Aliases = "aliases",
        Title = "title",
        Notes = "notes",
        Tags = "tags",
        Clicks = "clicks",
        CreatedAt = "created_at",
        UpdatedAt = "updated_at",
        StartsAt = "starts_at",
        ExpiresAt = "expires_at",
        ExpiryFromPlan = "expiry_from_plan",
        Status = "status",
        Disabled = "disabled",
        Permanent = "permanent",
        Reuse = "reuse",
        Verify = "verify",
        ForwardQuery = "forward_query",
        MaxClicks = "max_clicks",
        VisitsUsed = "visits_used",
        Password = "password",
        HasPassword = "has_password",
        PasswordHash = "password_hash",
        FallbackUrl = "fallback_url",
        Rules = "rules",
        Preview = "preview",
        Metadata = "metadata",
        SlugIsCode = "slug_is_code",
    }
}

pub(super) type Cells<'a> = [Option<&'a str>; Field::ALL.len()];

impl Field {
    fn other_names(self) -> &'static [&'static str] {
        match self {
            Self::Url => &[
                "long url",
                "long link",
                "destination",
                "destination url",
                "target",
                "target url",
                "original url",
                "original link",
                "full url",
                "redirect to",
                "urls",
            ],
            Self::Slug => {
                &["short code", "code", "keyword", "key", "custom slug", "alias", "back half", "slashtag"]
            }
            Self::Domain => &["host", "short domain"],
            Self::ShortUrl => &["short link", "bitlink", "shortened url"],
            Self::CustomUrl => &["custom link", "custom links", "custom bitlink", "custom bitlinks"],
            Self::Link => &["links"],
            Self::Title => &["name"],
            Self::Notes => &["note", "description", "comment", "comments"],
            Self::Tags => &["tag", "labels"],
            Self::Clicks => &["visits", "hits", "engagements", "total clicks", "click count", "visit count"],
            Self::CreatedAt => {
                &["created", "date created", "creation date", "created on", "timestamp", "date"]
            }
            Self::StartsAt => &["valid since", "valid from"],
            Self::ExpiresAt => {
                &["expires", "expiry", "expiry date", "expiration", "expiration date", "valid until"]
            }
            Self::Disabled => &["banned"],
            Self::MaxClicks => &["max visits"],
            Self::HasPassword => &["protected", "password protected"],
            _ => &[],
        }
    }
}

pub(super) fn cells<'a>(given: impl IntoIterator<Item = (Field, &'a str)>) -> Cells<'a> {
    let mut cells = [None; _];
    given.into_iter().for_each(|(field, text)| cells[field as usize] = Some(text));
    cells
}

/// `chosen` says what some columns hold, by their names. `None` leaves one out.
pub(super) fn layout(chosen: &BTreeMap<String, Option<Field>>) -> Layout {
    let names = |field: &Field| [&[field.as_str()], field.other_names()].concat();
    Layout {
        columns: Field::ALL.iter().map(names).collect(),
        required: vec![vec![Field::Url as usize, Field::Link as usize]],
        chosen: chosen
            .iter()
            .map(|(name, field)| (name.clone(), field.map(|field| field as usize)))
            .collect(),
        exact_with: Some(Field::SlugIsCode as usize),
        bare: Some(Field::Url as usize),
    }
}

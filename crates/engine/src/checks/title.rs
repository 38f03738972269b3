//! Reads the title of a page.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use html5gum::{DefaultEmitter, Emitter, ForwardingEmitter, StartTag, Token, Tokenizer};
use mime::Mime;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;

use crate::fetch::Failure;

const MAX_PAGE_BYTES: usize = 1 << 20;
const MAX_TITLE: usize = 300;

/// `None` for what is not a page, or has no title.
pub(super) async fn read(mut response: Response) -> Result<Option<String>, Failure> {
    if !response.status().is_success() {
        return Err(Failure::Status(response.status().as_u16()));
    }
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.parse::<Mime>().ok());
    if kind.as_ref().is_some_and(|kind| !matches!(kind.essence_str(), "text/html" | "application/xhtml+xml"))
    {
        return Ok(None);
    }
    let mut page = Vec::new();
    while page.len() < MAX_PAGE_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        page.extend(chunk);
    }
    let find = move || Ok(title(&page, kind.as_ref().and_then(charset)));
    crate::aside(find).await.map_err(|_| Failure::Garbled)
}

fn charset(kind: &Mime) -> Option<&'static Encoding> {
    Encoding::for_label(kind.get_param(mime::CHARSET)?.as_str().as_bytes())
}

/// Errors would be queued without bound: a page can have one for each byte.
struct WithoutErrors(DefaultEmitter);

impl ForwardingEmitter for WithoutErrors {
    type Token = Token;

    fn inner(&mut self) -> &mut impl Emitter<Token = Token> {
        &mut self.0
    }

    fn emit_error(&mut self, _: html5gum::Error) {}
}

/// The tokens up to the body, where a `title` would be a picture's.
fn head(page: &[u8]) -> impl Iterator<Item = Token> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let tokens = Tokenizer::new_with_emitter(page, WithoutErrors(emitter)).flatten();
    tokens.take_while(
        |token| !matches!(token, Token::StartTag(tag) if matches!(&tag.name[..], b"body" | b"svg")),
    )
}

fn declared_by(meta: &StartTag<()>) -> Option<&'static Encoding> {
    let attribute = |name: &str| meta.attributes.get(name.as_bytes()).map(|value| &value.value[..]);
    let pragma = attribute("http-equiv").filter(|name| name.eq_ignore_ascii_case(b"content-type"));
    let in_content = || charset(&str::from_utf8(pragma.and(attribute("content"))?).ok()?.parse().ok()?);
    // A page that could be read this far is not in UTF-16, whatever it says.
    attribute("charset").and_then(Encoding::for_label).or_else(in_content).map(Encoding::output_encoding)
}

/// As in a browser, a byte-order mark outranks the header, which outranks the page's own word, and then comes a guess.
fn title(page: &[u8], sent_as: Option<&'static Encoding>) -> Option<String> {
    let declared = |token| match token {
        Token::StartTag(tag) if &tag.name[..] == b"meta" => declared_by(&tag),
        _ => None,
    };
    let encoding = sent_as.or_else(|| head(page).find_map(declared)).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(page, false);
        detector.guess(None, Utf8Detection::Allow)
    });
    let page = encoding.decode(page).0;
    let from_title = head(page.as_bytes())
        .skip_while(|token| !matches!(token, Token::StartTag(tag) if &tag.name[..] == b"title"))
        .take_while(|token| !matches!(token, Token::EndTag(_)));
    let texts = from_title
        .filter_map(|token| if let Token::String(text) = token { Some(text.value.0) } else { None });
    let text = String::from_utf8_lossy(&Vec::from_iter(texts.flatten())).into_owned();
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    Some(Vec::from_iter(words).join(" ").chars().take(MAX_TITLE).collect())
        .filter(|title: &String| !title.is_empty())
}

#[cfg(test)]
mod tests {
    use encoding_rs::{KOI8_R, UTF_8};

    use super::*;

    #[test]
    fn it_is_the_title_that_a_browser_shows() {
        for (page, shown) in [
            ("<TITLE>\n A &amp; B&#33; <b>\u{7}c </TITLE><title>second</title>", Some("A & B! <b> c")),
            ("<!-- <title>no</title> --><script>'<title>no</title>'</script><title>yes</title>", Some("yes")),
            ("<head></head><body><svg><title>icon</title></svg>", None),
            ("<title> </title>", None),
        ] {
            assert_eq!(title(page.as_bytes(), None).as_deref(), shown, "{page}");
        }
        assert_eq!(
            title(format!("<title>{}", "é".repeat(999)).as_bytes(), None),
            Some("é".repeat(MAX_TITLE))
        );
    }

    #[test]
    fn a_page_of_errors_is_a_few_tokens() {
        assert_eq!(head(&[b"<title>".as_slice(), &[0; 10_000]].concat()).count(), 2);
    }

    #[test]
    fn the_encoding_comes_from_the_mark_the_header_or_the_page() {
        let pragma =
            r#"<title>Мир</title><meta http-equiv="Content-Type" content="text/html; charset=koi8-r">"#;
        let marked = ["\u{FEFF}", pragma].concat();
        let pages = [
            (&*KOI8_R.encode(pragma).0, None),
            (pragma.as_bytes(), Some(UTF_8)),
            (marked.as_bytes(), Some(KOI8_R)),
            ("<meta charset=utf-16><title>Мир</title>".as_bytes(), None),
        ];
        assert_eq!(pages.map(|(page, sent_as)| title(page, sent_as).unwrap()), ["Мир"; 4]);
    }
}

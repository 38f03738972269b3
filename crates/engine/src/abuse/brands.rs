//! Tells whether a slug holds a word that looks like a brand's name.

use foldhash::HashMap;
use icu_normalizer::DecomposingNormalizerBorrowed;
use unicode_security::skeleton;

const LONG_NAME: usize = 6;

/// Names, by their [`shape`].
#[derive(Default)]
pub(super) struct Brands(HashMap<String, String>);

/// What `text` looks like, whatever its case, accents and separators. A capital I passes for an l, so i does too.
pub(super) fn shape(text: &str) -> String {
    let plain = DecomposingNormalizerBorrowed::new_nfkd().normalize(text);
    let small = String::from_iter(skeleton(&plain)).to_lowercase();
    skeleton(&small).filter(|c| c.is_alphanumeric()).map(|c| if c == 'i' { 'l' } else { c }).collect()
}

impl Brands {
    pub(super) fn add(&mut self, name: &str) {
        self.0.insert(shape(name), name.into());
    }

    /// A short name has to be whole words, so `pineapple` is not Apple's, and a long one only to start or end one.
    /// A word also ends where digits or a capital begin. A slug answers in capitals too, which may look otherwise.
    pub(super) fn find(&self, slug: &str) -> Option<&str> {
        if self.0.is_empty() {
            None
        } else {
            self.find_as_spelt(slug).or_else(|| self.find_as_spelt(&slug.to_uppercase()))
        }
    }

    fn find_as_spelt(&self, slug: &str) -> Option<&str> {
        let (mut look, mut edges, mut last) = (String::new(), Vec::new(), '-');
        for c in slug.chars() {
            let goes_on = last.is_alphabetic() && c.is_alphabetic() || last.is_numeric() && c.is_numeric();
            edges.extend((!goes_on || last.is_lowercase() && c.is_uppercase()).then_some(look.len()));
            look += &shape(c.encode_utf8(&mut [0; 4]));
            last = c;
        }
        edges.push(look.len());
        let places = || look.char_indices().map(|(at, _)| at).chain([look.len()]);
        let mut spans = edges.iter().flat_map(|&edge| places().map(move |other| (edge, other)));
        spans.find_map(|(edge, other)| {
            let name = self.0.get(&look[edge.min(other)..edge.max(other)])?;
            (name.chars().count() >= LONG_NAME || edges.contains(&other)).then_some(name.as_str())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_in_any_disguise_but_not_inside_another_word() {
        let mut brands = Brands::default();
        ["Apple", "Mill Bank", "Zoom", "Meta"].into_iter().for_each(|name| brands.add(name));
        let disguised = "apple APPLE appIe app1e аррlе ápplé ａｐｐｌｅ a-p-p-l-e my_apple.id go/apple myAppleId \
            apple2027 millbank MILL-BANK rni11bank z00m millbanklogin mymillbank мета";
        disguised.split(' ').for_each(|slug| assert!(brands.find(slug).is_some(), "{slug}"));
        for slug in ["pineapple", "apples", "mill", "bank", "zoo", "--", "🍎"] {
            assert_eq!(brands.find(slug), None, "{slug}");
        }
    }
}

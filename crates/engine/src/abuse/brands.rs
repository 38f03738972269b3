//! Tells whether a slug holds a word that looks like a brand's name.

use foldhash::HashMap;
use icu_normalizer::DecomposingNormalizerBorrowed;
use unicode_security::skeleton;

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

    /// Whole words only, so `pineapple` is not Apple's. A word also ends where digits or a capital begin.
    pub(super) fn find(&self, slug: &str) -> Option<&str> {
        if self.0.is_empty() {
            return None;
        }
        let (mut look, mut edges, mut last) = (String::new(), Vec::new(), '-');
        for c in slug.chars() {
            let goes_on = last.is_alphabetic() && c.is_alphabetic() || last.is_numeric() && c.is_numeric();
            edges.extend((!goes_on || last.is_lowercase() && c.is_uppercase()).then_some(look.len()));
            look += &shape(c.encode_utf8(&mut [0; 4]));
            last = c;
        }
        edges.push(look.len());
        let mut spans =
            (0..edges.len()).flat_map(|first| (first..edges.len()).map(move |last| (first, last)));
        spans.find_map(|(first, last)| self.0.get(&look[edges[first]..edges[last]]).map(String::as_str))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_in_any_disguise_but_not_inside_another_word() {
        let mut brands = Brands::default();
        ["Apple", "Mill Bank", "Zoom"].into_iter().for_each(|name| brands.add(name));
        let disguised = "apple APPLE appIe app1e аррlе ápplé ａｐｐｌｅ a-p-p-l-e my_apple.id go/apple myAppleId \
            apple2027 millbank MILL-BANK rni11bank z00m";
        disguised.split(' ').for_each(|slug| assert!(brands.find(slug).is_some(), "{slug}"));
        for slug in ["pineapple", "apples", "mill", "bank", "zoo", "--", "🍎"] {
            assert_eq!(brands.find(slug), None, "{slug}");
        }
    }
}

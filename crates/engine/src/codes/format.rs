//! The one-to-one map between numbers and codes: FF1 (NIST SP 800-38G) under the instance's key.

use aes::Aes256;
use fpe::ff1::{FF1, FlexibleNumeralString};

use super::Alphabet;
use crate::{Code, Error, Result};

/// FF1 is only safe on a domain of this size or more.
const MIN_CODES: u128 = 1_000_000;
const MAX_LENGTH: usize = 20;

pub(crate) struct CodeFormat {
    pub alphabet: Alphabet,
    pub length: usize,
    /// How many codes there are.
    pub space: u128,
    cipher: FF1<Aes256>,
}

impl CodeFormat {
    pub(crate) fn new(alphabet: Alphabet, length: usize, key: &[u8; 32]) -> Result<Self> {
        let radix = alphabet.as_str().len() as u32;
        let shortest = (MIN_CODES - 1).ilog(radix.into()) as usize + 1;
        let cipher = FF1::new(key, radix).ok().filter(|_| (shortest..=MAX_LENGTH).contains(&length));
        let cipher = cipher.ok_or_else(|| {
            Error::new(Code::InvalidRequest, format!("BREVI_CODE_LENGTH must be from {shortest} to {MAX_LENGTH} with an alphabet of {radix} characters"))
        })?;
        Ok(Self { space: u128::from(radix).pow(length as u32), alphabet, length, cipher })
    }

    /// The code of `number`, which is below [`space`](Self::space).
    pub(crate) fn code(&self, mut number: u64) -> String {
        let characters = self.alphabet.as_str().as_bytes();
        let mut digits = vec![0; self.length];
        for digit in digits.iter_mut().rev() {
            *digit = (number % characters.len() as u64) as u16;
            number /= characters.len() as u64;
        }
        let digits = self
            .cipher
            .encrypt(&[], &FlexibleNumeralString::from(digits))
            .expect("the length and the digits fit the radix");
        Vec::from(digits).into_iter().map(|digit| char::from(characters[usize::from(digit)])).collect()
    }

    /// The number whose code is `slug`, if `slug` has the shape of one.
    pub(crate) fn number(&self, slug: &str) -> Option<u64> {
        let characters = self.alphabet.as_str();
        if slug.len() != self.length {
            return None;
        }
        let digits: Vec<u16> =
            slug.chars().map(|c| characters.find(c).map(|digit| digit as u16)).collect::<Option<_>>()?;
        let digits = self.cipher.decrypt(&[], &FlexibleNumeralString::from(digits)).ok()?;
        Vec::from(digits).into_iter().try_fold(0u64, |number, digit| {
            number.checked_mul(characters.len() as u64)?.checked_add(digit.into())
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Sample 7 of NIST's FF1 examples.
    #[test]
    fn the_permutation_is_ff1() {
        let key = *b"\x2B\x7E\x15\x16\x28\xAE\xD2\xA6\xAB\xF7\x15\x88\x09\xCF\x4F\x3C\xEF\x43\x59\xD8\xD5\x80\xAA\x4F\x7F\x03\x6D\x6F\x04\xFC\x6A\x94";
        let format = CodeFormat::new("0123456789".parse().unwrap(), 10, &key).unwrap();
        assert_eq!(format.code(123_456_789), "6657667009");
    }

    /// Stored slugs are keyed by number, so a changed output would lose every link.
    #[test]
    fn default_codes_never_change() {
        let format = CodeFormat::new(Alphabet::default(), 7, &[7; 32]).unwrap();
        assert_eq!(
            [0, 1, 3_521_614_606_207].map(|number| format.code(number)),
            ["z01nKhA", "AWyhqV4", "R3Iiw76"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_code_leads_back_to_its_number(number: u64, length in 4..=MAX_LENGTH, name in "base62|print") {
            let format = CodeFormat::new(name.parse().unwrap(), length, &[1; 32]).unwrap();
            let number = (u128::from(number) % format.space) as u64;
            let code = format.code(number);
            prop_assert_eq!(code.len(), length);
            prop_assert_eq!(format.number(&code), Some(number));
        }
    }
}

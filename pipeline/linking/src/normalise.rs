//! The one normal form in which terms and text are compared.

use std::borrow::Cow;
use std::sync::LazyLock;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

/// NFKC, lower case, plain dashes and apostrophes, single spaces. Accents stay: `får` is not `far`.
pub fn normalise(text: &str) -> String {
    normal_form(text).into_owned()
}

/// As [`normalise`], without a copy of the text where that is in normal form, as most is.
pub(crate) fn normal_form(text: &str) -> Cow<'_, str> {
    match Spelling::of(text) {
        Spelling::Plain => text.into(),
        Spelling::WithCapitals => text.to_ascii_lowercase().into(),
        Spelling::Other => tidied(text).to_lowercase().into(),
    }
}

pub(crate) fn normalise_keeping_case(text: &str) -> Cow<'_, str> {
    if Spelling::of(text) == Spelling::Other { tidied(text).into() } else { text.into() }
}

fn tidied(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    let mut push = |c: char| match c {
        // Soft hyphens and zero-width marks, which word processors leave inside words.
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => {}
        '\u{2010}'..='\u{2015}' | '\u{2212}' => normal.push('-'),
        '\u{2018}' | '\u{2019}' => normal.push('\''),
        c if !c.is_whitespace() => normal.push(c),
        _ if normal.is_empty() || normal.ends_with(' ') => {}
        _ => normal.push(' '),
    };
    if is_nfkc_quick(text.chars()) == IsNormalized::Yes {
        text.chars().for_each(&mut push)
    } else {
        text.nfkc().for_each(&mut push)
    }
    normal.truncate(normal.trim_end().len());
    normal
}

#[derive(PartialEq)]
enum Spelling {
    /// Visible ASCII without capitals, with single spaces between its words.
    Plain,
    WithCapitals,
    Other,
}

impl Spelling {
    fn of(text: &str) -> Self {
        const CAPITAL: u8 = 1;
        const SPACE: u8 = 2;
        const OTHER: u8 = 4;
        static KINDS: LazyLock<[u8; 256]> = LazyLock::new(|| {
            std::array::from_fn(|byte| match byte as u8 {
                b'A'..=b'Z' => CAPITAL,
                b' ' => SPACE,
                b'!'..=b'~' => 0,
                _ => OTHER,
            })
        });
        // One pass without branches: texts are short, and spaces fall where they cannot be foreseen.
        let (kinds, mut seen, mut doubled, mut previous) = (&*KINDS, 0, 0, SPACE);
        for kind in text.bytes().map(|byte| kinds[usize::from(byte)]) {
            (seen, doubled, previous) = (seen | kind, doubled | (kind & previous), kind);
        }
        if seen & OTHER != 0 || (doubled | previous) & SPACE != 0 {
            Self::Other
        } else if seen & CAPITAL != 0 {
            Self::WithCapitals
        } else {
            Self::Plain
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_term_agree() {
        let spellings = ["Ziekte van Ménière", " ZIEKTE\u{a0}van\r\n Me\u{301}nie\u{300}\u{ad}re "];
        assert_eq!(spellings.map(normalise), ["ziekte van ménière"; 2]);
        assert_eq!(normalise("Guillain–Barré’s ﬁbrose"), "guillain-barré's fibrose");
    }

    #[test]
    fn ascii_loses_its_capitals_and_spare_whitespace() {
        let spellings = ["a b", "A b", " a b", "a b ", "a  b", "a\tb", "a\u{b}b", "a \nB"];
        assert_eq!(spellings.map(normalise), ["a b"; 8]);
        assert_eq!(["", " "].map(normalise), [""; 2]);
    }
}

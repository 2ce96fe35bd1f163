//! The one normal form in which terms and text are compared.

use unicode_normalization::UnicodeNormalization;

/// NFKC, lower case, plain dashes and apostrophes, single spaces. Accents stay: `får` is not `far`.
pub fn normalise(text: &str) -> String {
    let mut normal = normalise_keeping_case(text);
    if normal.is_ascii() {
        normal.make_ascii_lowercase();
        normal
    } else {
        normal.to_lowercase()
    }
}

pub(crate) fn normalise_keeping_case(text: &str) -> String {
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
    if text.is_ascii() {
        text.chars().for_each(&mut push)
    } else {
        text.nfkc().for_each(&mut push)
    }
    normal.truncate(normal.trim_end().len());
    normal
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
}

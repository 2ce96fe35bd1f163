//! The tokenizer's Python regular expressions.
//!
//! They use lookaround, which only a backtracking engine runs, at tens of microseconds a word. So
//! each comes with a screen: a looser pattern for a finite automaton, which matches wherever the
//! exact one does and starts no later. The slow engine runs only from where the screen matches.

use std::ops::Range;

use anyhow::{Context, Result};
use fancy_regex::{Assertion, Expr, LookAround, RegexInput};

/// Steps back after which a whole-word test gives up. A real address needs a few hundred.
const WHOLE_WORD_BACKTRACKS: usize = 100_000;

struct Screened {
    screen: regex::Regex,
    exact: fancy_regex::Regex,
}

impl Screened {
    fn new(source: &str, tree: &Expr, backtrack_limit: usize) -> Result<Self> {
        const SIZE_LIMIT: usize = 100 << 20;
        let mut screen = String::new();
        loosen(tree, true, true, &mut screen);
        Ok(Self {
            screen: regex::RegexBuilder::new(&screen).size_limit(SIZE_LIMIT).build()?,
            exact: fancy_regex::RegexBuilder::new(source)
                .backtrack_limit(backtrack_limit)
                .delegate_size_limit(SIZE_LIMIT)
                .build()?,
        })
    }
}

/// Finds prefixes, suffixes or infixes.
pub struct Search {
    regexes: Screened,
    /// Whether all matches start the text, so that a long one need not be searched to its end.
    anchored: bool,
}

impl Search {
    pub fn new(python: &str) -> Result<Self> {
        let source = from_python(python);
        let tree = Expr::parse_tree(&source)?.expr;
        Ok(Self {
            regexes: Screened::new(&source, &tree, usize::MAX)?,
            anchored: is_anchored(&tree),
        })
    }

    pub fn first<'t>(&self, text: &'t str) -> Result<Option<&'t str>> {
        let Some(candidate) = self.regexes.screen.find(text) else { return Ok(None) };
        let input = RegexInput::new(text).from_pos(candidate.start()).anchored(self.anchored);
        let found = self.regexes.exact.find_input(input).context(TOO_COMPLEX)?;
        Ok(found.map(|found| found.as_str()))
    }

    pub fn all(&self, text: &str) -> Result<Vec<Range<usize>>> {
        let Some(candidate) = self.regexes.screen.find(text) else { return Ok(Vec::new()) };
        let input = RegexInput::new(text).from_pos(candidate.start());
        let matches = self.regexes.exact.find_iter_input(input);
        matches.map(|found| Ok(found.context(TOO_COMPLEX)?.range())).collect()
    }
}

const TOO_COMPLEX: &str = "a run of characters without spaces is too long for the rules of the \
    model's tokenizer. Remove it from the document, or break it up";

/// Recognises what must stay one token, such as a web address.
pub struct WholeWord(Screened);

impl WholeWord {
    pub fn new(python: &str) -> Result<Self> {
        let source = format!("^(?:{})", from_python(python));
        Ok(Self(Screened::new(&source, &Expr::parse_tree(&source)?.expr, WHOLE_WORD_BACKTRACKS)?))
    }

    pub fn matches(&self, text: &str) -> bool {
        // The pattern for addresses can take quadratic time. Past the limit, the screen decides.
        self.0.screen.is_match(text) && self.0.exact.is_match(text).unwrap_or(true)
    }
}

/// Rewrites the parts of a pattern that mean something else in Rust.
pub fn from_python(python: &str) -> String {
    let mut source = String::new();
    let mut in_class = false;
    let mut characters = python.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                // Python's word characters take in `½` and leave out combining marks.
                Some('w') => source.push_str(r"[\p{L}\p{N}_]"),
                Some('W') => source.push_str(r"[^\p{L}\p{N}_]"),
                Some(literal @ ('<' | '>')) => source.push(literal),
                escaped => source.extend(['\\'].into_iter().chain(escaped)),
            },
            // Rust's classes nest and have set operators.
            '[' | '&' | '~' if in_class => source.extend(['\\', character]),
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                source.push(character);
            }
        }
    }
    source
}

fn is_anchored(tree: &Expr) -> bool {
    match tree {
        Expr::Assertion(Assertion::StartText) => true,
        Expr::Concat(parts) => parts.first().is_some_and(is_anchored),
        Expr::Alt(branches) => branches.iter().all(is_anchored),
        _ => false,
    }
}

/// Writes the screen for `tree`, which may be the `first` or `last` part of a match. Context that
/// is required at either end becomes part of the match, and other conditions are dropped.
fn loosen(tree: &Expr, first: bool, last: bool, screen: &mut String) {
    /// Counted repeats are compiled as copies, which is slow for large classes.
    const MOST_COPIES: usize = 8;
    match tree {
        Expr::Any { .. }
        | Expr::Literal { .. }
        | Expr::Delegate { .. }
        | Expr::Assertion(Assertion::StartText | Assertion::EndText) => tree.to_str(screen, 0),
        Expr::LookAround(context, LookAround::LookBehind) if first => {
            loosen(context, false, false, screen);
        }
        Expr::LookAround(context, LookAround::LookAhead) if last => {
            loosen(context, false, false, screen);
        }
        Expr::Empty | Expr::LookAround(..) | Expr::Assertion(_) => {}
        Expr::Group(inner) => loosen(inner, first, last, screen),
        Expr::Concat(parts) => {
            for (i, part) in parts.iter().enumerate() {
                loosen(part, first && i == 0, last && i + 1 == parts.len(), screen);
            }
        }
        Expr::Alt(branches) => {
            for (i, branch) in branches.iter().enumerate() {
                screen.push_str(if i == 0 { "(?:" } else { "|" });
                loosen(branch, first, last, screen);
            }
            screen.push(')');
        }
        Expr::Repeat { child, lo, hi, .. } => {
            screen.push_str("(?:");
            loosen(child, false, false, screen);
            let most = if *hi <= MOST_COPIES { hi.to_string() } else { String::new() };
            screen.push_str(&format!("){{{lo},{most}}}"));
        }
        _ => screen.push_str("(?s:.*)"),
    }
}

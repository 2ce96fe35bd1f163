//! Splits one chunk, a run of whitespace or of other characters, into pieces.

use anyhow::{Context, Result};
use rmpv::Value;

use super::Piece;
use super::exceptions::Exceptions;
use super::pattern::{Search, WholeWord};
use crate::model::Fields;

pub struct Rules {
    prefix: Option<Search>,
    suffix: Option<Search>,
    infix: Option<Search>,
    token: Option<WholeWord>,
    url: Option<WholeWord>,
}

impl Rules {
    pub fn new(file: &Value) -> Result<Self> {
        fn compile<T>(file: &Value, name: &str, new: fn(&str) -> Result<T>) -> Result<Option<T>> {
            if file.optional(name).is_none() {
                return Ok(None);
            }
            let source = file.field(name, Value::as_str)?;
            // The engines' own messages would quote a pattern of many thousand characters.
            new(source)
                .ok()
                .with_context(|| format!("pattern \"{name}\" is not supported"))
                .map(Some)
        }
        Ok(Self {
            prefix: compile(file, "prefix_search", Search::new)?,
            suffix: compile(file, "suffix_search", Search::new)?,
            infix: compile(file, "infix_finditer", Search::new)?,
            token: compile(file, "token_match", WholeWord::new)?,
            url: compile(file, "url_match", WholeWord::new)?,
        })
    }

    /// Whether a prefix, suffix or infix occurs in `text`.
    pub fn apply_to(&self, text: &str) -> Result<bool> {
        Ok(self.prefix_length(text)? > 0
            || self.suffix_length(text)? > 0
            || first(&self.infix, text)?.is_some())
    }

    pub fn split(&self, chunk: &str, exceptions: &Exceptions) -> Result<Vec<Piece>> {
        let is_exception = |text: &str| exceptions.get(text).is_some();
        let (mut pieces, mut suffixes) = (Vec::new(), Vec::new());
        let mut rest = chunk;
        while !rest.is_empty() && !is_exception(rest) && !matches(&self.token, rest) {
            let mut prefix = self.prefix_length(rest)?;
            let mut suffix = 0;
            // Where removing one affix uncovers an exception, the other affix belongs to that.
            if prefix == 0 || !is_exception(&rest[prefix..]) {
                suffix = self.suffix_length(&rest[prefix..])?;
                if suffix > 0 && is_exception(&rest[..rest.len() - suffix]) {
                    prefix = 0;
                }
            }
            if prefix + suffix == 0 {
                break;
            }
            pieces.extend(Piece::plain(&rest[..prefix]));
            suffixes.extend(Piece::plain(&rest[rest.len() - suffix..]));
            rest = &rest[prefix..rest.len() - suffix];
        }
        match exceptions.get(rest) {
            Some(exception) => pieces.extend_from_slice(exception),
            None => self.split_at_infixes(rest, &mut pieces)?,
        }
        pieces.extend(suffixes.into_iter().rev());
        Ok(pieces)
    }

    fn split_at_infixes(&self, text: &str, pieces: &mut Vec<Piece>) -> Result<()> {
        let mut infixes = self.infix.as_ref().map_or(Ok(Vec::new()), |infix| infix.all(text))?;
        infixes.retain(|infix| infix.start > 0);
        if !infixes.is_empty() && (matches(&self.token, text) || matches(&self.url, text)) {
            infixes.clear();
        }
        let mut start = 0;
        for end in infixes.iter().flat_map(|infix| [infix.start, infix.end]).chain([text.len()]) {
            pieces.extend(Piece::plain(&text[start..end]));
            start = end;
        }
        Ok(())
    }

    // spaCy cuts as many characters as matched, even where a rule lacks its anchor.
    fn prefix_length(&self, text: &str) -> Result<usize> {
        Ok(first(&self.prefix, text)?.map_or(0, |found| byte_length(found, text.chars())))
    }

    fn suffix_length(&self, text: &str) -> Result<usize> {
        Ok(first(&self.suffix, text)?.map_or(0, |found| byte_length(found, text.chars().rev())))
    }
}

/// The bytes in as many of `characters` as `found` has.
fn byte_length(found: &str, characters: impl Iterator<Item = char>) -> usize {
    found.chars().zip(characters).map(|(_, character)| character.len_utf8()).sum()
}

fn first<'t>(search: &Option<Search>, text: &'t str) -> Result<Option<&'t str>> {
    search.as_ref().map_or(Ok(None), |search| search.first(text))
}

fn matches(pattern: &Option<WholeWord>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.matches(text))
}

//! CoNLL-U: text that comes with its tokens, tags and heads.
//!
//! A document's text is rebuilt from the forms and `SpaceAfter=No`, a sentence to a line, so that
//! offsets agree with it whatever the comments say.

use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use ontobert_schemas::TokenIndex;

use crate::text::is_blank;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sentence {
    pub tokens: Vec<Token>,
}

/// Tokens are in order, are not empty, and do not overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Where the token is in the document's text.
    pub bytes: Range<usize>,
    /// The universal part of speech.
    pub tag: String,
    /// The head's position in the sentence. A root is its own head.
    pub head: TokenIndex,
    pub label: String,
}

/// The sentences of a document's `conllu` lines. Fails unless each sentence's heads form a tree.
pub fn sentences(lines: &str) -> Result<Vec<Sentence>> {
    Ok(parse(lines, 1)?.sentences)
}

#[derive(Default)]
pub(crate) struct Parsed {
    pub text: String,
    pub sentences: Vec<Sentence>,
    /// Words that share a token with another, such as the `le` in French `du`.
    pub merged_words: usize,
}

/// Errors begin with `line N`, counted from `first_line`.
pub(crate) fn parse(lines: &str, first_line: u64) -> Result<Parsed> {
    let mut parsed = Parsed::default();
    let mut rows = Rows::default();
    for (number, line) in (first_line..).zip(lines.lines().chain([""])) {
        if is_blank(line) {
            parsed.add(std::mem::take(&mut rows))?;
        } else if !line.starts_with('#') {
            rows.add(number, line).map_err(|error| anyhow!("line {number}: {error}"))?;
        }
    }
    Ok(parsed)
}

/// A node of the tree.
struct Word<'a> {
    line: u64,
    form: &'a str,
    tag: &'a str,
    /// `None` for a root.
    head: Option<usize>,
    label: &'a str,
}

/// What the text shows for one word, or for the words of a multiword token.
struct Surface<'a> {
    line: u64,
    form: &'a str,
    words: Range<usize>,
    space_after: bool,
}

/// The rows of one sentence.
#[derive(Default)]
struct Rows<'a> {
    words: Vec<Word<'a>>,
    surfaces: Vec<Surface<'a>>,
}

impl<'a> Rows<'a> {
    fn add(&mut self, line: u64, row: &'a str) -> Result<()> {
        let fields: Vec<_> = row.split('\t').map(str::trim).collect();
        let [id, form, _, tag, _, _, head, label, _, misc] = fields[..] else {
            bail!("CoNLL-U has 10 fields with tabs between them, not {}.", fields.len());
        };
        if id.contains('.') {
            return Ok(()); // An empty node is in neither the text nor the basic tree.
        }
        let next = self.words.len();
        let (first, last) = id.split_once('-').unwrap_or((id, id));
        let last = last.parse().ok().filter(|&last| last > next && first.parse() == Ok(next + 1));
        let Some(last) = last else {
            bail!(
                "expected word {}. Number words from 1, and end sentences with an empty line.",
                next + 1
            );
        };
        ensure!(!form.is_empty(), "the word has no form. Remove it, and renumber the sentence.");
        if self.surfaces.last().is_none_or(|surface| surface.words.end <= next) {
            let space_after = !misc.split('|').any(|note| note == "SpaceAfter=No");
            self.surfaces.push(Surface { line, form, words: next..last, space_after });
        }
        if !id.contains('-') {
            let Ok(head) = head.parse::<usize>() else {
                bail!("the word has no head. Run a dependency parser on the file first.");
            };
            self.words.push(Word { line, form, tag, head: head.checked_sub(1), label });
        }
        Ok(())
    }

    /// Each word's number of steps to a root.
    fn depths(&self) -> Result<Vec<usize>> {
        let mut children = vec![Vec::new(); self.words.len()];
        let mut pending = Vec::new();
        for (index, word) in self.words.iter().enumerate() {
            match word.head.map(|head| children.get_mut(head)) {
                None => pending.push((index, 0)),
                Some(Some(siblings)) => siblings.push(index),
                Some(None) => {
                    bail!("line {}: the head is outside the sentence. Correct it.", word.line)
                }
            }
        }
        let mut depths = vec![None; self.words.len()];
        while let Some((index, depth)) = pending.pop() {
            depths[index] = Some(depth);
            pending.extend(children[index].iter().map(|&child| (child, depth + 1)));
        }
        let cycle = |word: &Word| {
            anyhow!("line {}: the heads form a cycle. Make them lead to a root, 0.", word.line)
        };
        depths
            .iter()
            .zip(&self.words)
            .map(|(depth, word)| depth.ok_or_else(|| cycle(word)))
            .collect()
    }
}

impl Parsed {
    fn add(&mut self, rows: Rows) -> Result<()> {
        let depths = rows.depths()?;
        // Each token's bytes, and the word that gives it its tag, head and label.
        let mut tokens: Vec<(Range<usize>, usize)> = Vec::new();
        let mut token_of_word = Vec::new();
        let mut gap = if self.text.is_empty() { "" } else { "\n" };
        for surface in &rows.surfaces {
            let Some(words) = rows.words.get(surface.words.clone()) else {
                bail!("line {}: the range runs past the sentence's end. Correct it.", surface.line);
            };
            self.text.push_str(gap);
            let mut start = self.text.len();
            self.text.push_str(surface.form);
            gap = if surface.space_after { " " } else { "" };

            if words.iter().flat_map(|word| word.form.bytes()).eq(surface.form.bytes()) {
                for (index, word) in surface.words.clone().zip(words) {
                    token_of_word.push(tokens.len());
                    tokens.push((start..start + word.form.len(), index));
                    start += word.form.len();
                }
            } else if let Some(highest) = surface.words.clone().min_by_key(|&word| depths[word]) {
                // The words have no text of their own. Keeping the highest cannot make a cycle.
                token_of_word.resize(surface.words.end, tokens.len());
                tokens.push((start..self.text.len(), highest));
                self.merged_words += words.len() - 1;
            }
        }
        let token = |(bytes, index): (Range<usize>, usize)| {
            let word = &rows.words[index];
            let head = TokenIndex(token_of_word[word.head.unwrap_or(index)] as u32);
            Token { bytes, tag: word.tag.to_owned(), head, label: word.label.to_owned() }
        };
        if !tokens.is_empty() {
            self.sentences.push(Sentence { tokens: tokens.into_iter().map(token).collect() });
        }
        Ok(())
    }
}

//! Cuts a CoNLL-U file into documents: one per `# newdoc`, and before the first one per sentence.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::{Document, Documents};
use crate::text::{LONGEST, LONGEST_MIB, Lines, Place, is_blank};
use crate::{Counts, conllu, count};

pub struct Treebank<'a> {
    lines: Lines<'a>,
    /// The sentence that showed the previous document to be complete.
    ahead: Option<Block<'a>>,
}

/// The lines of a sentence or of a document.
struct Block<'a> {
    start: Place<'a>,
    lines: String,
    has_newdoc: bool,
}

impl<'a> Treebank<'a> {
    pub fn open(file: &'a Path) -> Result<Self> {
        Ok(Self { lines: Lines::open(file)?, ahead: None })
    }

    fn next_sentence(&mut self) -> Result<Option<Block<'a>>> {
        let Some((start, first)) = self.lines.next_filled()? else { return Ok(None) };
        let mut block = Block { start, lines: format!("{first}\n"), has_newdoc: false };
        while let Some((_, line)) = self.lines.next()?.filter(|(_, line)| !is_blank(line)) {
            block.append(line)?;
            block.append("\n")?;
        }
        block.has_newdoc = comments(&block.lines).any(|comment| comment.starts_with("newdoc"));
        Ok(Some(block))
    }

    fn next_document(&mut self) -> Result<Option<Block<'a>>> {
        let first = if self.ahead.is_some() { self.ahead.take() } else { self.next_sentence()? };
        let Some(mut document) = first else { return Ok(None) };
        let mut next_line = document.start.line + document.lines.lines().count() as u64;
        while document.has_newdoc {
            self.ahead = self.next_sentence()?;
            let Some(sentence) = self.ahead.take_if(|sentence| !sentence.has_newdoc) else { break };
            // As many empty lines as the file has, so that errors name the right line.
            document.append(&"\n".repeat((sentence.start.line - next_line) as usize))?;
            document.append(&sentence.lines)?;
            next_line = sentence.start.line + sentence.lines.lines().count() as u64;
        }
        document.append("\n")?;
        Ok(Some(document))
    }
}

impl Block<'_> {
    fn append(&mut self, text: &str) -> Result<()> {
        self.lines.push_str(text);
        ensure!(
            self.lines.len() <= LONGEST,
            "{}: the document is longer than {LONGEST_MIB} MiB. Divide it with `# newdoc` lines.",
            self.start
        );
        Ok(())
    }

    fn id(&self) -> Option<String> {
        let key = if self.has_newdoc { "newdoc id" } else { "sent_id" };
        let mut pairs = comments(&self.lines).filter_map(|comment| comment.split_once('='));
        pairs.find(|(name, _)| name.trim() == key).map(|(_, id)| id.trim().to_owned())
    }
}

/// The comments above the first word.
fn comments(lines: &str) -> impl Iterator<Item = &str> {
    lines.lines().map_while(|line| line.strip_prefix('#')).map(str::trim)
}

impl Documents for Treebank<'_> {
    fn next(&mut self, counts: &mut Counts) -> Result<Option<Document>> {
        while let Some(block) = self.next_document()? {
            let parsed = conllu::parse(&block.lines, block.start.line)
                .map_err(|error| anyhow!("{} {error}", block.start.file.display()))?;
            count(counts, "words merged into their multiword token", parsed.merged_words);
            if !parsed.text.is_empty() {
                return Ok(Some(Document {
                    id: block.id(),
                    place: Some(block.start.line),
                    text: parsed.text,
                    conllu: Some(block.lines),
                    ..Document::default()
                }));
            }
            count(counts, "documents without text", block.has_newdoc.into());
        }
        Ok(None)
    }
}

//! The documents of a `.txt` file.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Document, Documents, TextUnit};
use crate::Counts;
use crate::text::{LONGEST, LONGEST_MIB, Lines, is_blank};

pub struct PlainText<'a> {
    lines: Lines<'a>,
    unit: TextUnit,
}

impl<'a> PlainText<'a> {
    pub fn open(file: &'a Path, unit: TextUnit) -> Result<Self> {
        Ok(Self { lines: Lines::open(file)?, unit })
    }
}

impl Documents for PlainText<'_> {
    fn next(&mut self, _: &mut Counts) -> Result<Option<Document>> {
        let mut text = String::new();
        let mut place = None;
        while let Some((here, line)) = self.lines.next()? {
            // A whole file keeps its empty lines, so that offsets count from its start.
            if self.unit != TextUnit::File {
                match (is_blank(line), place) {
                    (true, None) => continue,
                    (true, Some(_)) => break,
                    (false, _) => place = place.or(Some(here.line)),
                }
            }
            text.push_str(line);
            text.push('\n');
            if self.unit == TextUnit::Line {
                break;
            }
            ensure!(
                text.len() <= LONGEST,
                "{here}: the document is longer than {LONGEST_MIB} MiB. Set corpus.unit = \"line\"."
            );
        }
        text.truncate(text.trim_end().len());
        Ok((!text.is_empty()).then(|| Document { place, text, ..Document::default() }))
    }
}

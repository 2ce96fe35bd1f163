//! Splits a row into fields. The `csv` crate accepts any quoting by design, so that one unclosed
//! quote swallows the rows after it; here a field passes a line end only if it closes properly.

use anyhow::{Result, bail};

use crate::text::{LONGEST, Place};

/// The fields of the row that begins with `line`. `more` supplies lines while a quote is open.
pub fn split(
    place: Place,
    line: &str,
    separator: char,
    mut more: impl FnMut() -> Result<Option<String>>,
) -> Result<Vec<String>> {
    let mut fields = Vec::new();
    let mut later_line;
    let mut rest = line;
    loop {
        let mut field = String::new();
        let is_end = |rest: &str| rest.is_empty() || rest.starts_with(separator);
        let quoted = rest.trim_start_matches(' ').strip_prefix('"');
        match quoted.map(|inside| unquote(inside, &mut field)) {
            Some(Some(after)) if is_end(after) => rest = after,
            // No quote, or one that belongs to the text, as in `"Blue toe" syndrome`.
            None | Some(Some(_)) => {
                let (plain, after) = rest.split_at(rest.find(separator).unwrap_or(rest.len()));
                plain.clone_into(&mut field);
                rest = after;
            }
            Some(None) => loop {
                let Some(next) = more()?.filter(|_| field.len() <= LONGEST) else {
                    return unclosed(place);
                };
                later_line = next;
                field.push('\n');
                if let Some(after) = unquote(&later_line, &mut field) {
                    if !is_end(after) {
                        return unclosed(place);
                    }
                    rest = after;
                    break;
                }
            },
        }
        fields.push(field);
        match rest.strip_prefix(separator) {
            Some(after) => rest = after,
            None => return Ok(fields),
        }
    }
}

/// Copies quoted text into `field`. Returns what follows the closing quote, if the line has it.
fn unquote<'a>(mut inside: &'a str, field: &mut String) -> Option<&'a str> {
    while let Some((before, after)) = inside.split_once('"') {
        field.push_str(before);
        match after.strip_prefix('"') {
            Some(after_doubled) => inside = after_doubled,
            None => return Some(after.trim_start_matches(' ')),
        }
        field.push('"');
    }
    field.push_str(inside);
    None
}

fn unclosed<T>(place: Place) -> Result<T> {
    bail!(
        "{place}: a field opens a quote that is never closed. Put the whole field in quotes, and \
         double each quote inside it."
    )
}

//! The labels in a table's cell. One label has one spelling, whichever tool wrote the table.

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;

use crate::corpus::rows::{value, whole_number};
use crate::{Counts, count};

/// Missing values in other columns, but annotators use them for "not applicable".
const NOT_APPLICABLE: [&str; 2] = ["NA", "N/A"];

/// The one label of a row. An error does not name the place.
pub fn one(cell: String, section: &str, counts: &mut Counts) -> Result<Vec<String>> {
    let cell = filled(cell, counts).unwrap_or_default();
    let labels = distinct(list(&cell)?.unwrap_or_else(|| vec![cell]), counts)?;
    match labels.len() {
        1 => Ok(labels),
        0 => bail!(
            "the row has no label, or one such as NULL or NaN. Give it a label, remove it, or \
             make {section} a multi-label task."
        ),
        several => {
            bail!("the row has {several} labels. Keep one, or make {section} a multi-label task.")
        }
    }
}

/// All labels of a row. An error does not name the place.
pub fn several(cell: String, counts: &mut Counts) -> Result<Vec<String>> {
    let cell = filled(cell, counts).unwrap_or_default();
    let labels = list(&cell)?.unwrap_or_else(|| {
        count(counts, "label cells whose commas do not separate", cell.contains(',').into());
        cell.split(['|', ';']).map(Into::into).collect()
    });
    distinct(labels, counts)
}

fn filled(cell: String, counts: &mut Counts) -> Option<String> {
    if NOT_APPLICABLE.contains(&cell.trim()) {
        count(counts, "labels NA and N/A kept as labels", 1);
        return Some(cell);
    }
    value(cell, counts)
}

fn distinct(written: Vec<String>, counts: &mut Counts) -> Result<Vec<String>> {
    let written = written.iter().map(|label| label.trim()).filter(|label| !label.is_empty());
    let mut labels: Vec<_> = written.map(usual_spelling).collect();
    let listed = labels.len();
    labels.sort();
    labels.dedup();
    let is_flag = |label: &String| ["0", "1", "false", "true"].contains(&label.as_str());
    ensure!(
        labels.len() == listed || !labels.iter().all(is_flag),
        "the labels look like a 0 or 1 for each class. List the classes that apply instead."
    );
    count(counts, "repeated labels", listed - labels.len());
    Ok(labels)
}

/// `True` and `1.0` are the labels `true` and `1`.
pub fn usual_spelling(label: &str) -> String {
    let boolean = ["false", "true"].into_iter().find(|word| word.eq_ignore_ascii_case(label));
    boolean.or(whole_number(label)).unwrap_or(label).to_owned()
}

/// The items of a cell that is a list, and `None` for another cell.
fn list(cell: &str) -> Result<Option<Vec<String>>> {
    let cell = cell.trim();
    if let Ok(items) = serde_json::from_str::<Vec<Value>>(cell) {
        return items.into_iter().map(json_item).collect::<Result<_>>().map(Some);
    }
    let between = |open, close| cell.strip_prefix(open)?.strip_suffix(close);
    let is_python = |items: &&str| items.is_empty() || items.starts_with(['\'', '"']);
    let tuple_or_set = || between('(', ')').or(between('{', '}')).filter(is_python);
    let Some(items) = between('[', ']').or_else(tuple_or_set) else { return Ok(None) };
    printed_items(items).map(Some).ok_or_else(not_a_list)
}

fn json_item(item: Value) -> Result<String> {
    match item {
        Value::String(label) => Ok(label),
        Value::Bool(_) | Value::Number(_) => Ok(item.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => Err(not_a_list()),
    }
}

fn not_a_list() -> anyhow::Error {
    anyhow!("the labels are not a plain list. Write one such as [\"a\", \"b\"], without nulls.")
}

/// As Python prints them (`'a', "b's"`), or NumPy (`'a' 'b'`, `1 2`), or Spark (`a, b`).
fn printed_items(mut rest: &str) -> Option<Vec<String>> {
    let mut items = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        let mut chars = rest.chars();
        match chars.next() {
            None => return Some(items),
            Some(quote @ ('\'' | '"')) => {
                let mut item = String::new();
                loop {
                    match chars.next()? {
                        '\\' => item.push(chars.next().filter(|c| !c.is_alphanumeric())?),
                        c if c == quote => break,
                        c => item.push(c),
                    }
                }
                items.push(item);
                rest = chars.as_str();
            }
            Some(_) => {
                let (bare, after) = rest.split_once(',').unwrap_or((rest, ""));
                if bare.starts_with(':') || bare.contains(['[', ']', '{', '}', '\'', '"']) {
                    return None;
                }
                if bare.split_whitespace().all(|word| word.parse::<f64>().is_ok()) {
                    items.extend(bare.split_whitespace().map(Into::into));
                } else {
                    items.push(bare.into());
                }
                rest = after;
            }
        }
    }
}

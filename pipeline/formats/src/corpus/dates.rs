//! Reads a document's date. Whether day or month comes first is never guessed.

use anyhow::{Result, bail};
use chrono::{Datelike, NaiveDate, NaiveDateTime};

const YEAR_FIRST: [&str; 2] = ["%Y-%m-%d", "%Y/%m/%d"];

/// Days since 1970 of the date as written, whatever time and zone follow it.
pub fn days(cell: &str, format: Option<&str>) -> Result<i32> {
    let stated = format.and_then(|format| {
        let timestamp = NaiveDateTime::parse_from_str(cell, format).ok();
        // `%Y` also takes the 24 of 01-02-24, as a year in antiquity.
        timestamp.map(|time| time.date()).or_else(|| parse(cell, format)).filter(|d| d.year() > 999)
    });
    if let Some(date) = stated.or_else(|| year_first(cell)) {
        return Ok(date.to_epoch_days());
    }
    let shape = shape(cell);
    match format {
        Some(format) => bail!(
            "a date of the form {shape} does not exist or does not fit {format:?}. Correct the \
             date or corpus.date_format."
        ),
        None if cell.parse::<f64>().is_ok() => bail!(
            "the date is a number of the form {shape}. Export dates as year-month-day, or set \
             corpus.date_format, as in \"%d%m%Y\", or \"%s\" for seconds since 1970."
        ),
        None => bail!(
            "a date of the form {shape} is not a valid year-month-day. Say how to read it, as in \
             corpus.date_format = \"%d-%m-%Y\"."
        ),
    }
}

fn year_first(cell: &str) -> Option<NaiveDate> {
    match cell.bytes().take_while(u8::is_ascii_digit).count() {
        4 => YEAR_FIRST.iter().find_map(|format| parse(cell, format)),
        // Where the year comes last, its century lands on the month and is refused.
        8 => parse(cell, "%Y%m%d"),
        _ => None,
    }
}

fn parse(cell: &str, format: &str) -> Option<NaiveDate> {
    let (date, time) = NaiveDate::parse_and_remainder(cell, format).ok()?;
    (time.is_empty() || time.starts_with([' ', 'T'])).then_some(date)
}

/// Enough to choose a format by, and nothing about the patient: `99-99-9999`.
fn shape(cell: &str) -> String {
    let mask = |c: char| match c {
        '-' | '/' | '.' | ':' | ',' | ' ' => c,
        _ if c.is_numeric() => '9',
        _ => 'a',
    };
    cell.chars().take(32).map(mask).collect()
}

//! Finds the columns that a reader wants among those that a file has.

use std::fmt;

use anyhow::{Result, bail, ensure};

/// A column that a reader wants.
pub struct Column<'a> {
    pub name: &'a str,
    /// The recipe key that names the column, unless the format fixes its name.
    pub key: Option<Key<'a>>,
    pub required: bool,
    /// Whether a cell may be a list, which is then handed over as JSON.
    pub takes_lists: bool,
}

/// A recipe key, such as `corpus.text`.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub section: &'a str,
    pub name: &'static str,
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.section, self.name)
    }
}

/// Whether two names differ at most in case, padding, and spaces for underscores.
pub fn same_name(one: &str, other: &str) -> bool {
    fn folded(name: &str) -> impl Iterator<Item = char> {
        name.trim().chars().flat_map(char::to_lowercase).map(|c| if c == ' ' { '_' } else { c })
    }
    folded(one).eq(folded(other))
}

impl<'a> Column<'a> {
    pub const fn required(name: &'a str) -> Self {
        Self { name, key: None, required: true, takes_lists: false }
    }

    pub const fn optional(name: &'a str) -> Self {
        Self { required: false, ..Self::required(name) }
    }

    pub fn is_among(&self, names: &[String]) -> bool {
        names.iter().any(|name| same_name(name, self.name))
    }

    /// Where the column is. Its exact name goes before other spellings.
    pub fn position(&self, names: &[String]) -> Result<Option<usize>> {
        let has_exact = names.iter().any(|name| name == self.name);
        let matches = |name| if has_exact { name == self.name } else { same_name(name, self.name) };
        let mut found = (0..names.len()).filter(|&index| matches(&names[index]));
        let first = found.next();
        ensure!(found.next().is_none(), "several columns are named \"{}\". Rename one.", self.name);
        Ok(first)
    }

    /// Says that the column is not among `names`, which must be known to be no patient data.
    pub fn missing_from(&self, names: &[String]) -> String {
        let (name, names) = (self.name, names.join(", ").replace(['\r', '\n'], " "));
        match self.key {
            Some(key) => format!("no \"{name}\" column. Set {key} to one of: {names}."),
            None => format!("no \"{name}\" column. Give that name to one of: {names}."),
        }
    }

    /// Says that the column is missing, without showing what the file has instead.
    pub fn missing_from_unseen(&self) -> String {
        let or_recipe = self.key.map(|key| format!(", or set {key} to the name that it uses"));
        format!(
            "no header names a \"{}\" column. Give the file column names{}.",
            self.name,
            or_recipe.unwrap_or_default()
        )
    }
}

/// The first required column that is not among `names`.
pub fn first_missing<'a>(wanted: &'a [Column], names: &[String]) -> Option<&'a Column<'a>> {
    wanted.iter().find(|column| column.required && !column.is_among(names))
}

/// The position of each wanted column among the names of a real header.
pub fn positions(wanted: &[Column], names: &[String]) -> Result<Vec<Option<usize>>> {
    if let Some(column) = first_missing(wanted, names) {
        bail!(column.missing_from(names));
    }
    wanted.iter().map(|column| column.position(names)).collect()
}

/// Whether a message may list `names`. The first row of a file without a header is patient data,
/// and a name or a complaint looks like a column's name, so it takes a known name to be sure.
pub fn is_surely_header(wanted: &[Column], names: &[String]) -> bool {
    const USUAL: [&str; 6] = ["id", "text", "tekst", "date", "datum", "body"];
    let is_known = |name: &String| {
        let name = name.trim().to_lowercase();
        USUAL.contains(&name.as_str()) || name.ends_with("_id")
    };
    could_be_names(names)
        && (names.iter().any(is_known) || wanted.iter().any(|column| column.is_among(names)))
}

/// Whether none of `names` is a sentence, a number or a date.
pub fn could_be_names(names: &[String]) -> bool {
    names.iter().map(|name| name.trim()).all(|name| {
        name.len() <= 64
            && name.split_whitespace().count() <= 4
            && !name.starts_with(|c: char| c.is_ascii_digit())
    })
}

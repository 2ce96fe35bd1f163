//! Tables of terms: a translation, extra synonyms, or a whole home-made ontology.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use foldhash::{HashSet, HashSetExt};

use super::draft::{Draft, Id};
use crate::columns::Column;
use crate::delimited::{ShortRows, Table};
use crate::text::Place;
use crate::{Counts, count};

const COLUMNS: [Column; 4] = [
    Column::required("concept_id"),
    Column::required("term"),
    Column::optional("preferred"),
    Column::optional("parent_id"),
];

// Dutch and Swedish spreadsheets translate their booleans.
const YES: [&str; 10] = ["true", "t", "yes", "y", "1", "1.0", "x", "ja", "waar", "sant"];
const NO: [&str; 11] = ["", "false", "f", "no", "n", "0", "0.0", "nee", "nej", "onwaar", "falskt"];

pub struct TermTable<'a> {
    file: &'a Path,
    rows: Vec<Row>,
}

struct Row {
    concept_id: Id,
    term: Option<String>,
    preferred: bool,
    parents: Vec<Id>,
}

impl TermTable<'_> {
    pub fn has_terms(&self) -> bool {
        self.rows.iter().any(|row| row.term.is_some())
    }

    /// pandas writes parent `12` as `12.0`, because the root leaves a gap in that column. Codes
    /// such as ICD's `250.0` are real, so only an id that names no concept is changed.
    fn restore_whole_numbers(&mut self, draft: &mut Draft) {
        for parent in self.rows.iter_mut().flat_map(|row| &mut row.parents) {
            let whole = parent.strip_suffix(".0").filter(|whole| draft.current(whole).is_some());
            if let Some(whole) = whole.filter(|_| draft.current(parent).is_none()) {
                *parent = whole.into();
                count(&mut draft.counts, "ids such as 12.0 read as 12", 1);
            }
        }
    }

    /// Some unknown ids are counted. If all are unknown, they are written in another way.
    fn check_ids(&self, draft: &Draft) -> Result<()> {
        let is_known = |id: &Id| draft.current(id).is_some();
        ensure!(
            self.rows.iter().any(|row| is_known(&row.concept_id)),
            "{}: the ontology has none of these concept ids. Write them as it does, or give new \
             concepts a term and a parent_id.",
            self.file.display()
        );
        let mut parents = self.rows.iter().flat_map(|row| &row.parents).peekable();
        ensure!(
            parents.peek().is_none() || parents.any(is_known),
            "{}: no parent_id is the id of a concept. Write the ids alike, and give each parent a \
             row of its own.",
            self.file.display()
        );
        Ok(())
    }
}

pub fn read<'a>(files: &[&'a Path], counts: &mut Counts) -> Result<Vec<TermTable<'a>>> {
    files.iter().map(|file| Ok(TermTable { file, rows: rows(file, counts)? })).collect()
}

fn rows(file: &Path, counts: &mut Counts) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    if let Some(mut table) = Table::open(file, &COLUMNS, ShortRows::Pad, counts)? {
        while let Some((place, cells)) = table.next(counts)? {
            let [id, term, preferred, parents] = std::array::from_fn(|index| cells[index].trim());
            // Two stray quotes can pair up, and would hide the rows between them.
            ensure!(
                !term.contains('\n'),
                "{place}: the term runs over several lines. Remove the line break or stray quote."
            );
            if id.is_empty() {
                count(counts, "rows without a concept id", 1);
                continue;
            }
            count(counts, "rows without a term", (term.is_empty() && parents.is_empty()).into());
            let parents = parents.split('|').map(str::trim).filter(|id| !id.is_empty());
            rows.push(Row {
                concept_id: identifier(place, id)?,
                term: (!term.is_empty()).then(|| term.to_owned()),
                preferred: is_yes(place, preferred)?,
                parents: parents.map(|id| identifier(place, id)).collect::<Result<_>>()?,
            });
        }
    }
    ensure!(
        !rows.is_empty(),
        "{}: no row has a concept_id. Fill the table, or take it out of ontology.paths.",
        file.display()
    );
    Ok(rows)
}

fn identifier(place: Place, id: &str) -> Result<Id> {
    ensure!(
        !(id.contains("E+") && id.replace(',', ".").parse::<f64>().is_ok()),
        "{place}: a spreadsheet has rounded the id to {id}. Enter it again, in a column of text."
    );
    Ok(id.into())
}

fn is_yes(place: Place, cell: &str) -> Result<bool> {
    match cell.to_lowercase().as_str() {
        word if YES.contains(&word) => Ok(true),
        word if NO.contains(&word) => Ok(false),
        _ => bail!("{place}: \"preferred\" is neither true nor false. Write one, or nothing."),
    }
}

/// Adds the tables to what RF2 and OBO gave.
pub fn add(tables: Vec<TermTable>, draft: &mut Draft) -> Result<()> {
    add_new_concepts(&tables, draft);
    let mut has_preferred = HashSet::new();
    for mut table in tables {
        table.restore_whole_numbers(draft);
        table.check_ids(draft)?;
        for row in table.rows {
            let Some(concept) = draft.current(&row.concept_id) else {
                count(&mut draft.counts, "rows for concepts that the ontology lacks", 1);
                continue;
            };
            let moved = draft.concepts[concept as usize].id != row.concept_id;
            count(&mut draft.counts, "rows moved from a retired id", moved.into());
            draft.named_parents.extend(row.parents.into_iter().map(|parent| (concept, parent)));
            let Some(term) = row.term.map(|term| draft.add_term(concept, &term)) else { continue };
            // A retired concept's name is only a synonym of its replacement.
            if row.preferred && !moved {
                let preferred = &mut draft.concepts[concept as usize].preferred_term;
                if has_preferred.insert(concept) {
                    *preferred = Some(term);
                } else if *preferred != Some(term) {
                    count(&mut draft.counts, "second preferred terms read as synonyms", 1);
                }
            }
        }
    }
    Ok(())
}

/// Beside another ontology, an unknown id is a new concept only if it is a child or a parent.
/// Otherwise it is a slip, or is from another release, and would be a concept without a place.
fn add_new_concepts(tables: &[TermTable], draft: &mut Draft) {
    let stand_alone = draft.concepts.is_empty();
    let rows = || tables.iter().flat_map(|table| &table.rows);
    let parents: HashSet<_> = rows().flat_map(|row| &row.parents).collect();
    for Row { concept_id, term, parents: own_parents, .. } in rows() {
        let has_place = !own_parents.is_empty() || parents.contains(concept_id);
        if (has_place || stand_alone && term.is_some()) && !draft.retired.contains_key(concept_id) {
            draft.concept(concept_id.clone());
        }
    }
}

//! Divides a task's documents over folds and splits, a unit at a time.
//!
//! A unit is a group. Documents without one form a unit with those that have the same text. Units
//! are dealt out by their rarest label, so that every fold gets its share of each.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use ontobert_linking::normalise;
use ontobert_runtime::Counts;
use ontobert_runtime::recipe::Finetune;
use ontobert_schemas::{Split, TaskDocument};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

struct Unit {
    /// Also its place in a random order that no file's order changes.
    hash: u64,
    /// The number of documents with its rarest label, and that label.
    stratum: Option<(usize, String)>,
    documents: Vec<TaskDocument>,
    fold: Option<u32>,
}

/// Documents come as `Train` unless their split is given.
pub fn assign(
    documents: Vec<TaskDocument>,
    keys: &Finetune,
    left_out: &mut Counts,
) -> Result<Vec<TaskDocument>> {
    let (pool, given): (Vec<_>, Vec<_>) = without_leaks(documents, left_out)
        .into_iter()
        .partition(|document| document.split == Split::Train);
    let has_validation = given.iter().any(|document| document.split == Split::Validation);
    let mut units = units(pool);
    take_subset(&mut units, keys.limit.unwrap_or(usize::MAX), left_out);

    let has_folds = !keys.paths.is_empty();
    let needed = if has_folds { 2 * keys.folds as usize } else { 2 - usize::from(has_validation) };
    ensure!(
        units.len() >= needed,
        "it needs {needed} groups or distinct documents to train on, and has {}. Add some, or \
         lower folds.",
        units.len()
    );
    if has_folds {
        deal(&mut units, keys.folds);
    }
    if !has_validation {
        hold_out(&mut units, keys.held_out);
    }
    let placed = |Unit { documents, fold, .. }| {
        documents.into_iter().map(move |document| TaskDocument { fold, ..document })
    };
    Ok(units.into_iter().flat_map(placed).chain(given).collect())
}

fn unit_of(document: &TaskDocument) -> u64 {
    match &document.group_id {
        Some(group) => xxh3_64_with_seed(group.as_bytes(), 1),
        None => xxh3_64(normalise(&document.text).as_bytes()),
    }
}

/// Where given splits share a unit, it stays in the later one only.
fn without_leaks(mut documents: Vec<TaskDocument>, left_out: &mut Counts) -> Vec<TaskDocument> {
    for later in [Split::Test, Split::Validation] {
        let of_later = documents.iter().filter(|document| document.split == later);
        let (taken, before) = (HashSet::from_iter(of_later.map(unit_of)), documents.len());
        documents
            .retain(|it| it.split >= later || taken.is_empty() || !taken.contains(&unit_of(it)));
        let label = format!("left out because {} has their group or text", later.as_str());
        left_out.add(&label, before - documents.len());
    }
    documents
}

/// In the order of their hashes.
fn units(documents: Vec<TaskDocument>) -> Vec<Unit> {
    let mut frequencies = HashMap::<String, usize>::default();
    let mut by_hash = BTreeMap::<u64, Vec<TaskDocument>>::new();
    for document in documents {
        for label in HashSet::from_iter(&document.labels) {
            *frequencies.entry(label.clone()).or_default() += 1;
        }
        by_hash.entry(unit_of(&document)).or_default().push(document);
    }
    let unit = |(hash, documents): (u64, Vec<TaskDocument>)| {
        let labels = documents.iter().flat_map(|document| &document.labels);
        let rarest = labels.map(|label| (frequencies[label], label)).min();
        let stratum = rarest.map(|(frequency, label)| (frequency, label.clone()));
        Unit { hash, stratum, documents, fold: None }
    };
    by_hash.into_iter().map(unit).collect()
}

fn take_subset(units: &mut Vec<Unit>, limit: usize, left_out: &mut Counts) {
    let mut taken = 0;
    units.retain(|unit| {
        let has_room = taken < limit;
        taken += unit.documents.len();
        left_out.add("left out by the limit", if has_room { 0 } else { unit.documents.len() });
        has_room
    });
}

/// Within a stratum the largest units go first, each to the fold that has least of it.
fn deal(units: &mut [Unit], folds: u32) {
    units.sort_by_cached_key(|it| (it.stratum.clone(), Reverse(it.documents.len()), it.hash));
    let (mut sizes, mut counts) = (vec![0; folds as usize], vec![0_usize; folds as usize]);
    for stratum in units.chunk_by_mut(|a, b| a.stratum == b.stratum) {
        let mut of_stratum = vec![0; folds as usize];
        for unit in stratum {
            // Every fold gets two units first: one to validate, and one to train.
            let load = |&fold: &usize| (counts[fold].min(2), of_stratum[fold], sizes[fold]);
            let fold = (0..folds as usize).min_by_key(load).unwrap_or_default();
            unit.fold = Some(fold as u32);
            of_stratum[fold] += unit.documents.len();
            sizes[fold] += unit.documents.len();
            counts[fold] += 1;
        }
    }
}

/// Marks a share of each fold as `Validation`: always a unit of its most frequent stratum, and never
/// the last of its rarest.
fn hold_out(units: &mut [Unit], share: f64) {
    units.sort_by_cached_key(|unit| (unit.fold, unit.stratum.clone().map(Reverse), unit.hash));
    for fold in units.chunk_by_mut(|a, b| a.fold == b.fold) {
        let (mut seen, mut held, last) = (0, 0, fold.len() - 1);
        for Unit { documents, .. } in &mut fold[..last] {
            if held as f64 <= share * seen as f64 {
                held += documents.len();
                documents.iter_mut().for_each(|document| document.split = Split::Validation);
            }
            seen += documents.len();
        }
    }
}

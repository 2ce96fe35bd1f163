//! Writes an ontology as an RF2 Snapshot, among the inactive and unused rows that make up most of
//! a real one.

use std::fmt::Arguments;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::{Ontology, Random, Seed};

// Rows for each active concept.
const RETIRED_CONCEPTS: f64 = 0.405;
const RETIRED_DESCRIPTIONS: f64 = 0.2;
const RETIRED_IS_A: f64 = 1.7;
const ATTRIBUTES: f64 = 1.8;
const RETIRED_ATTRIBUTES: f64 = 4.07;

const MODULE: &str = "900000000000207008";
const PRIMITIVE: &str = "900000000000074008";
const FULLY_SPECIFIED_NAME: &str = "900000000000003001";
const SYNONYM: &str = "900000000000013009";
/// Insensitive, insensitive in the first character, and sensitive, about as often as they occur.
const CASES: [(&str, u32); 3] =
    [("900000000000448009", 75), ("900000000000020002", 15), ("900000000000017005", 10)];
const US_AND_GB_ENGLISH: [&str; 2] = ["900000000000509007", "900000000000508004"];
const PREFERRED: &str = "900000000000548007";
const ACCEPTABLE: &str = "900000000000549004";
const IS_A: u64 = 116680003;
/// Finding site, associated morphology, method and causative agent.
const ATTRIBUTE_TYPES: [u64; 4] = [363698007, 116676008, 260686004, 246075003];
const INFERRED_AND_EXISTENTIAL: &str = "900000000000011006\t900000000000451002";
/// SAME AS, REPLACED BY, and POSSIBLY EQUIVALENT TO, which replaces nothing.
const ASSOCIATIONS: [&str; 3] = ["900000000000527005", "900000000000526001", "900000000000523009"];

pub fn write(ontology: &Ontology, folder: &Path) -> Result<()> {
    let mut release = Release::new(ontology, folder);
    release.write_concepts()?;
    let descriptions = release.descriptions();
    release.write_descriptions(&descriptions)?;
    release.write_language_refsets(&descriptions)?;
    release.write_relationships()?;
    release.write_associations()
}

struct Release<'a> {
    ontology: &'a Ontology,
    folder: &'a Path,
    /// Those of the ontology's nodes, and then those of the retired concepts.
    ids: Vec<u64>,
    random: Random,
}

struct Description {
    concept: u64,
    kind: &'static str,
    term: String,
    active: bool,
    preferred: bool,
}

impl<'a> Release<'a> {
    fn new(ontology: &'a Ontology, folder: &'a Path) -> Self {
        let mut random = Seed::Release.random();
        let count = (ontology.nodes.len() as f64 * (1.0 + RETIRED_CONCEPTS)) as usize;
        // An id says nothing of a concept's place, and one in ten is a long one from an extension.
        let id =
            |at| if at % 10 == 0 { sctid(at * 10_000_000 + 1_000_119, 10) } else { sctid(at, 0) };
        let mut ids: Vec<_> = (0..count).map(id).collect();
        ids.shuffle(&mut random);
        for (id, node) in ids.iter_mut().zip(&ontology.nodes).filter(|(_, node)| node.is_top()) {
            *id = node.branch.id;
        }
        Self { ontology, folder, ids, random }
    }

    fn active(&self) -> usize {
        self.ontology.nodes.len()
    }

    fn rows(&self, for_each_concept: f64) -> usize {
        (self.active() as f64 * for_each_concept) as usize
    }

    fn any_active(&mut self) -> usize {
        self.random.random_range(0..self.ontology.nodes.len())
    }

    fn file(&mut self, name: &str, columns: &str) -> Result<ReleaseFile> {
        let path = self.folder.join(format!("Snapshot/{name}_INT_20250101.txt"));
        let file = fs::create_dir_all(path.parent().unwrap_or(self.folder))
            .and_then(|()| File::create(&path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        let mut lines = BufWriter::with_capacity(1 << 20, file);
        write!(lines, "id\teffectiveTime\tactive\tmoduleId\t{}\r\n", columns.replace(' ', "\t"))?;
        Ok(ReleaseFile { lines, years: rand::SeedableRng::from_rng(&mut self.random) })
    }

    fn write_concepts(&mut self) -> Result<()> {
        let mut file = self.file("Terminology/sct2_Concept_Snapshot", "definitionStatusId")?;
        let mut rows: Vec<_> = self.ids.iter().zip(0..).collect();
        rows.sort_unstable();
        for (id, at) in rows {
            file.row(id, at < self.active(), format_args!("{PRIMITIVE}"))?;
        }
        file.close()
    }

    /// A retired concept keeps its descriptions, which here are those of some active one.
    fn descriptions(&mut self) -> Vec<Description> {
        let (ontology, mut all) = (self.ontology, Vec::new());
        let describe = |concept, kind, term: &str, active, preferred| {
            let term = term[..1].to_uppercase() + &term[1..];
            Description { concept, kind, term, active, preferred }
        };
        for at in 0..self.ids.len() {
            let (node, most) =
                if at < self.active() { (at, usize::MAX) } else { (self.any_active(), 2) };
            let (id, terms) = (self.ids[at], &ontology.terms[node]);
            let name = format!("{} ({})", terms[0], ontology.nodes[node].branch.tag);
            all.push(describe(id, FULLY_SPECIFIED_NAME, &name, true, true));
            let synonyms = terms.iter().take(most).enumerate();
            all.extend(synonyms.map(|(nth, term)| describe(id, SYNONYM, term, true, nth == 0)));
        }
        for _ in 0..self.rows(RETIRED_DESCRIPTIONS) {
            let node = self.any_active();
            let term = format!("{} NOS", ontology.terms[node][0]);
            all.push(describe(self.ids[node], SYNONYM, &term, false, false));
        }
        all.shuffle(&mut self.random);
        all
    }

    fn write_descriptions(&mut self, descriptions: &[Description]) -> Result<()> {
        let columns = "conceptId languageCode typeId term caseSignificanceId";
        let mut file = self.file("Terminology/sct2_Description_Snapshot-en", columns)?;
        for (at, Description { concept, kind, term, active, .. }) in descriptions.iter().enumerate()
        {
            // A single word whose case is significant would never link in lower case.
            let cases = if term.contains(' ') { &CASES[..] } else { &CASES[..1] };
            let (case, _) = cases.choose_weighted(&mut self.random, |case| case.1)?;
            file.row(sctid(at, 1), *active, format_args!("{concept}\ten\t{kind}\t{term}\t{case}"))?;
        }
        file.close()
    }

    fn write_language_refsets(&mut self, descriptions: &[Description]) -> Result<()> {
        let columns = "refsetId referencedComponentId acceptabilityId";
        let mut file = self.file("Refset/Language/der2_cRefset_LanguageSnapshot-en", columns)?;
        let members = (0..descriptions.len()).flat_map(|at| US_AND_GB_ENGLISH.map(|set| (set, at)));
        let mut members: Vec<_> = members.map(|member| (self.uuid(), member)).collect();
        members.sort_unstable_by_key(|&(uuid, _)| uuid);
        for (uuid, (refset, at)) in members {
            let Description { active, preferred, .. } = descriptions[at];
            let (id, acceptability) =
                (sctid(at, 1), if preferred { PREFERRED } else { ACCEPTABLE });
            file.row(uuid, active, format_args!("{refset}\t{id}\t{acceptability}"))?;
        }
        file.close()
    }

    fn write_relationships(&mut self) -> Result<()> {
        let columns =
            "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId";
        let mut file = self.file("Terminology/sct2_Relationship_Snapshot", columns)?;
        let mut rows = Vec::new();
        for (child, node) in self.ontology.nodes.iter().enumerate() {
            rows.extend(node.parents.iter().map(|&parent| (child, parent, IS_A, true)));
        }
        for (share, kinds, active) in [
            (RETIRED_IS_A, &[IS_A][..], false),
            (ATTRIBUTES, &ATTRIBUTE_TYPES[..], true),
            (RETIRED_ATTRIBUTES, &ATTRIBUTE_TYPES[..], false),
        ] {
            let concepts = if active { self.active() } else { self.ids.len() };
            for &kind in kinds.iter().cycle().take(self.rows(share)) {
                let [source, target] = [(); 2].map(|()| self.random.random_range(0..concepts));
                rows.push((source, target, kind, active));
            }
        }
        rows.shuffle(&mut self.random);
        for (at, (source, target, kind, active)) in rows.into_iter().enumerate() {
            let (source, target, group) =
                (self.ids[source], self.ids[target], u8::from(kind != IS_A));
            let rest =
                format_args!("{source}\t{target}\t{group}\t{kind}\t{INFERRED_AND_EXISTENTIAL}");
            file.row(sctid(at, 2), active, rest)?;
        }
        file.close()
    }

    fn write_associations(&mut self) -> Result<()> {
        let columns = "refsetId referencedComponentId targetComponentId";
        let mut file = self.file("Refset/Content/der2_cRefset_AssociationSnapshot", columns)?;
        for (old, refset) in (self.active()..self.ids.len()).zip(ASSOCIATIONS.iter().cycle()) {
            // One in ten leads to an earlier retired concept, so that there are chains.
            let is_chained = self.random.random_bool(0.1);
            let new = if is_chained { self.random.random_range(0..old) } else { self.any_active() };
            let (uuid, active) = (self.uuid(), self.random.random_bool(0.9));
            file.row(uuid, active, format_args!("{refset}\t{}\t{}", self.ids[old], self.ids[new]))?;
        }
        file.close()
    }

    fn uuid(&mut self) -> Uuid {
        Uuid(self.random.random())
    }
}

/// An item number, a partition, and a last digit that stands in for the check digit. That is never
/// below 6, which keeps generated ids apart from those of the branches.
fn sctid(item: usize, partition: u64) -> u64 {
    let item = 100_000 + item as u64;
    item * 1000 + partition * 10 + 6 + item % 4
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Uuid(u128);

impl std::fmt::Display for Uuid {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let hex = format!("{:032x}", self.0);
        write!(
            out,
            "{}-{}-4{}-a{}-{}",
            &hex[..8],
            &hex[8..12],
            &hex[13..16],
            &hex[17..20],
            &hex[20..]
        )
    }
}

struct ReleaseFile {
    lines: BufWriter<File>,
    years: Random,
}

impl ReleaseFile {
    fn row(&mut self, id: impl std::fmt::Display, active: bool, rest: Arguments) -> Result<()> {
        let (year, active) = (self.years.random_range(2002..2025), u8::from(active));
        Ok(write!(self.lines, "{id}\t{year}0131\t{active}\t{MODULE}\t{rest}\r\n")?)
    }

    fn close(mut self) -> Result<()> {
        Ok(self.lines.flush()?)
    }
}

//! Corpora and ontologies of other shapes than the sample's.

use crate::project::{Project, assert_says};

const ONTOLOGY: &str = "concept_id\tterm\tparent_id\n\
    root\tbevinding\t\nfever\tkoorts\troot\npain\tpijn\troot\nchest\tpijn op de borst\tpain\n\
    als\tALS\troot\nalone\thoest\t\n";

fn project_with(corpus: &str, text: &str, keys: &str) -> Project {
    let project = Project::new();
    project.write("terms.tsv", ONTOLOGY);
    project.write(corpus, text);
    let recipe = format!("ontology.paths = 'terms.tsv'\ncorpus.paths = '{corpus}'\n{keys}");
    project.write("recipe.toml", &format!("corpus.validation = 0\n{recipe}"));
    project
}

#[test]
fn links_and_distances_are_those_worked_out_by_hand() {
    let lines = "Bel als de pijn toeneemt.\nHij is bekend met ALS.\nDe patiënt heeft KOORTS.\n\
        De pijn op de borst is weg.\nDe hoest blijft.\n";
    let project = project_with("a.txt", lines, "language = 'nl'\ncorpus.unit = 'line'");
    project.make(&["distance"]).succeeds();
    assert_eq!(
        project
            .rows("SELECT text, char_start, concept_id FROM links ORDER BY sentence_id, char_end"),
        [
            "pijn,11,pain",
            "ALS,18,als",
            "KOORTS,17,fever",
            "pijn,3,pain",
            "pijn op de borst,3,chest",
            "hoest,3,alone"
        ]
    );
    // `alone` has no path, so it is as far as the farthest.
    assert_eq!(
        project.rows("SELECT b, distance FROM concept_distances WHERE a = 'chest' ORDER BY b"),
        ["alone,3", "als,3", "chest,0", "fever,3", "pain,1"]
    );
}

#[test]
fn conllu_needs_no_parser() {
    let tree = "# text = Er hat hohe koorts\n1\tEr\t_\tPRON\t_\t_\t2\tnsubj\t_\t_\n\
        2\that\t_\tVERB\t_\t_\t0\troot\t_\t_\n3\thohe\t_\tADJ\t_\t_\t4\tamod\t_\t_\n\
        4\tkoorts\t_\tNOUN\t_\t_\t2\tobj\t_\t_\n\n";
    let project = project_with("a.conllu", tree, "language = 'de'");
    project.make(&["link-embed"]).succeeds();
    assert_eq!(project.rows("SELECT text FROM spans ORDER BY 1"), ["hohe koorts", "koorts"]);
    assert_eq!(project.rows("SELECT char_start, concept_id FROM links"), ["12,fever"]);
}

#[test]
fn a_document_of_a_million_characters_is_processed_whole() {
    let text = "De patiënt heeft sinds gisteren koorts.\n".repeat(26_000);
    let project = project_with("a.txt", &text, "language = 'nl'");
    project.make(&["link-embed"]).succeeds();
    assert_eq!(project.number("SELECT count(*) FROM documents"), 1.0);
    assert_eq!(project.number("SELECT count(*) FROM links"), 26_000.0);
}

#[test]
fn a_folder_of_many_notes_makes_few_parts() {
    let project = project_with("notes/0.txt", "koorts", "");
    (1..1000).for_each(|note| project.write(&format!("notes/{note}.txt"), "hoest"));
    project.make(&["ingest", "SET=corpus.paths=notes"]).succeeds();
    assert_eq!(project.number("SELECT count(DISTINCT document_key) FROM documents"), 1000.0);
    assert_eq!(
        project.rows("SELECT document_id FROM documents WHERE text = 'koorts'"),
        ["notes/0.txt"]
    );
    assert!(project.parts("documents").len() < 20);
}

#[test]
fn a_gold_set_without_concepts_gets_them_by_exact_match_and_says_so() {
    let project = Project::new();
    project.write("plain/a.txt", "Gisteren koorts, nu weer koorts en een raar gevoel.");
    let mentions = "T1\tS 9 15\tkoorts\nT2\tS 25 31\tkoorts\nT3\tS 39 50\traar gevoel\n";
    project.write("plain/a.ann", mentions);
    let outcome = project.make(&["all", "SET=evaluate.mentions=plain"]).succeeds();
    assert_says(&outcome.printed(), &["by exact match"]);
    assert_says(&outcome.log(), &["2 mentions, 1 left out"]);
}

#[test]
fn telegraphic_lines_link_in_any_case() {
    let lines = "Koorts\nkoorts\nKOORTS\nPijn op de borst\nALS DE PIJN TOENEEMT\n";
    let project = project_with("a.txt", lines, "language = 'nl'\ncorpus.unit = 'line'");
    project.make(&["link-embed"]).succeeds();
    let concepts =
        project.rows("SELECT concept_id FROM links WHERE concept_id <> 'pain' ORDER BY 1");
    assert_eq!(concepts, ["chest", "fever", "fever", "fever"]);
}

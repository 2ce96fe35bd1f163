//! What holds between the tables of a finished run.

use ontobert_test_support::oracle;

use crate::project::{FINISHED, SMALL_BASE};

fn count(from: &str) -> f64 {
    FINISHED.number(&format!("SELECT count(*) FROM {from}"))
}

#[test]
fn every_offset_slices_its_own_text() {
    for (inner, outer, key) in [
        ("sentences", "documents", "document_key"),
        ("mentions", "documents", "document_key"),
        ("spans", "sentences", "sentence_id"),
        ("links", "sentences", "sentence_id"),
    ] {
        let right = count(&format!(
            "{inner} i JOIN {outer} o USING ({key}) \
             WHERE substr(o.text, i.char_start + 1, length(i.text)) = i.text"
        ));
        assert!(right > 200.0 && right == count(inner), "{inner}");
    }
}

#[test]
fn sentences_cover_every_character_that_is_not_blank() {
    let letters = |table: &str| {
        FINISHED.number(&format!(
            r"SELECT sum(length(regexp_replace(text, '\s', '', 'g'))) FROM {table}"
        ))
    };
    assert_eq!(letters("sentences"), letters("documents"));
}

#[test]
fn roots_limit_the_terms_but_not_the_graph() {
    assert_eq!([count("concepts"), count("concepts WHERE linkable")], [218.0, 204.0]);
    assert_eq!(count("terms WHERE preferred"), 204.0);
    assert_eq!(count("is_a"), 239.0);
}

#[test]
fn validation_never_divides_a_group() {
    assert!(count("documents WHERE role = 'validation' AND group_id IS NOT NULL") > 0.0);
    let divided = "(SELECT group_id FROM documents WHERE group_id IS NOT NULL \
        GROUP BY 1 HAVING count(DISTINCT role) > 1)";
    assert_eq!(count(divided), 0.0);
}

#[test]
fn windows_keep_every_link() {
    assert!(count("examples") > count("(SELECT DISTINCT sentence_id FROM examples)"));
    assert_eq!(FINISHED.number("SELECT max(cardinality(token_ids)) FROM examples"), 14.0);
    assert_eq!(
        FINISHED.number("SELECT sum(cardinality(concept_ids)) FROM examples"),
        count("links WHERE sentence_id IN (SELECT sentence_id FROM examples)")
    );
}

#[test]
fn the_fallback_links_only_what_equals_no_term() {
    assert!(count("links WHERE method = 'embed'") > 0.0);
    assert_eq!(count("matches WHERE text IN (SELECT term FROM terms)"), 0.0);
    assert_eq!(count("matches"), count("(SELECT DISTINCT text FROM matches)"));
}

#[test]
fn anchors_embeddings_and_scores_are_what_transformers_gives() {
    let printed = oracle("finished_run.py", [&FINISHED.path("out"), &SMALL_BASE]);
    let expected: serde_json::Value = serde_json::from_str(&printed).unwrap();
    let expected = |key: &str| expected[key].as_f64().unwrap();
    assert_eq!(expected("missing"), 0.0);
    assert!(expected("anchor_error") < 1e-4 && expected("mention_error") < 1e-4, "{printed}");
    assert_eq!(count("mention_embeddings WHERE model = 'default'"), 296.0);
    for metric in ["nearest_neighbour", "gap"] {
        let query =
            format!("SELECT value FROM metrics WHERE model = 'default' AND metric = '{metric}'");
        assert!((FINISHED.number(&query) - expected(metric)).abs() < 1e-4, "{metric}: {printed}");
    }
}

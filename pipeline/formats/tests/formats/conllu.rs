use ontobert_formats::conllu;

use crate::support::*;

/// Full rows from `id form tag head label misc`, with `;` between them.
fn rows(short: &str) -> String {
    let row = |short: &str| match short.split_whitespace().collect::<Vec<_>>()[..] {
        [id, form, tag, head, label, misc] if id != "#" => {
            format!("{id}\t{form}\t_\t{tag}\t_\t_\t{head}\t{label}\t_\t{misc}\n")
        }
        _ => format!("{}\n", short.trim()),
    };
    short.split(';').map(row).collect()
}

/// Each token of a one-document file as `text tag head label`.
fn tokens(short: &str) -> Vec<String> {
    let document = documents("a.conllu", rows(short), &defaults()).unwrap().0.remove(0);
    let sentences = conllu::sentences(&document.conllu.unwrap()).unwrap();
    let tokens = sentences.into_iter().flat_map(|sentence| sentence.tokens);
    tokens
        .map(|t| format!("{} {} {} {}", &document.text[t.bytes], t.tag, t.head.0, t.label))
        .collect()
}

#[test]
fn a_document_is_a_newdoc_or_else_a_sentence() {
    let file = rows(
        "# sent_id = s1; 1 Ja X 0 root _;; 1 Nee X 0 root _;;
         # newdoc id = d1; # sent_id = s3; 1 Patiënt X 0 root SpaceAfter=No; 2 . X 1 punct _;;;
         1 Geen X 2 det _; 2 koorts X 0 root _;; # newdoc; 1 Hoest X 0 root _",
    );
    let clean = documents("a.conllu", &file, &defaults()).unwrap();
    assert_eq!(texts(&clean.0), ["Ja", "Nee", "Patiënt.\nGeen koorts", "Hoest"]);
    let ids: Vec<_> = clean.0.iter().map(|d| (d.id.as_deref(), d.place.unwrap())).collect();
    assert_eq!(ids, [(Some("s1"), 1), (None, 4), (Some("d1"), 6), (None, 15)]);
    for (name, bytes) in saved_forms("a.conllu", &file) {
        assert_eq!(documents(&name, bytes, &defaults()).unwrap(), clean);
    }
}

#[test]
fn tokens_slice_the_document_and_heads_count_from_the_sentence() {
    let found = tokens(
        "# newdoc; 1 Patiënt NOUN 0 root _;;
         1 Geen DET 2 det _; 1.1 is AUX _ _ _; 2 koorts NOUN 0 root _",
    );
    assert_eq!(found, ["Patiënt NOUN 0 root", "Geen DET 1 det", "koorts NOUN 1 root"]);
}

#[test]
fn a_multiword_token_is_split_only_where_its_words_spell_it() {
    let found =
        tokens("1-2 don't _ _ _ _; 1 do AUX 3 aux _; 2 n't PART 3 advmod _; 3 go VERB 0 root _");
    assert_eq!(found, ["do AUX 2 aux", "n't PART 2 advmod", "go VERB 2 root"]);
    let found = tokens(
        "1-2 du _ _ _ _; 1 de ADP 2 case _; 2 le DET 4 det _; 3 bas ADJ 4 amod _; 4 dos NOUN 0 root _",
    );
    assert_eq!(found, ["du DET 2 det", "bas ADJ 2 amod", "dos NOUN 2 root"]);
}

#[test]
fn a_broken_tree_is_refused_at_its_line() {
    for (sentence, cause) in [
        ("1 Jansen X 2 dep _; 2 b X 1 dep _", "cycle"),
        ("1 Jansen X 1 dep _", "cycle"),
        ("1 Jansen X 5 dep _", "outside the sentence"),
        ("1 Jansen X _ _ _", "no head"),
        ("2 Jansen X 0 root _", "expected word 1"),
        ("1-9 Jansen _ _ _ _; 1 a X 0 root _", "past the sentence"),
        ("1 Jansen X", "10 fields"),
    ] {
        let file = rows(&format!("# newdoc; 1 a X 0 root _;;; {sentence}"));
        assert_fails(documents("a.conllu", file, &defaults()), &["a.conllu line 5", cause]);
    }
}

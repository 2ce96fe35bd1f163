//! Labelled data: folds and splits, what stays out of pretraining, and predictions as files.

use std::fs;

use ontobert_test_support::{oracle, stdout_of};

use crate::project::{Project, assert_says, program};

/// Notes of 40 patients, whose class is decided by one word.
pub fn write_classified(project: &Project) {
    let note = |number: usize| {
        let (word, label) =
            if number.is_multiple_of(5) { ("koorts", "yes") } else { ("pijn", "no") };
        format!(
            "n{number},p{},{}{word} sinds {number} dagen,{label}\n",
            number / 3,
            "en ".repeat(number % 4)
        )
    };
    project.write(
        "classes.csv",
        &format!("id,patient,text,label\n{}", String::from_iter((0..120).map(note))),
    );
}

fn with_task(keys: &str) -> Project {
    let project = Project::new();
    write_classified(&project);
    project.write("recipe.toml", &format!("train.base = 'base'\n[tasks.t]\n{keys}"));
    project
}

#[test]
fn folds_keep_groups_whole_and_share_out_the_rare_class() {
    let project = with_task("kind = 'binary'\npaths = 'classes.csv'\ngroup = 'patient'\nfolds = 4");
    assert_eq!(project.make(&["ingest"]).jobs(), ["task/t"]);
    let places = "SELECT count(DISTINCT concat(fold, split)) FROM task_documents GROUP BY group_id";
    assert_eq!(project.rows(places), ["1"; 40]);
    let folds = "SELECT count(*), sum((labels[1] = 'yes')::int), sum((split = 'validation')::int) \
        FROM task_documents GROUP BY fold";
    assert_eq!(project.rows(folds), ["30,6,3"; 4]);

    let by_id = "SELECT document_id, fold, split FROM task_documents ORDER BY 1";
    let (before, text) =
        (project.rows(by_id), fs::read_to_string(project.path("classes.csv")).unwrap());
    let mut lines = Vec::from_iter(text.lines());
    lines[1..].reverse();
    project.write("classes.csv", &lines.join("\r\n"));
    project.make(&["ingest"]).succeeds();
    assert_eq!(project.rows(by_id), before);

    project.make(&["ingest", "SET=tasks.t.limit=50"]).succeeds();
    assert_eq!(project.number("SELECT count(*) FROM task_documents"), 51.0);
}

#[test]
fn copies_of_a_text_share_a_fold_and_given_splits_share_no_group() {
    let project = with_task("kind = 'ner'\npaths = 'a.conll'\nfolds = 3");
    let sentence = |n: usize| format!("koorts\tB-S\n{}\tO\n\n", n % 10);
    project.write("a.conll", &String::from_iter((0..50).map(sentence)));
    project.make(&["ingest"]).succeeds();
    let folds = "SELECT count(DISTINCT fold) FROM task_documents GROUP BY text";
    assert_eq!(project.rows(folds), ["1"; 10]);

    let project =
        with_task("kind = 'binary'\ntrain = 'classes.csv'\ntest = 'test.csv'\ngroup = 'patient'");
    project.write("test.csv", "patient,text,label\np7,hoest,no\n");
    let log = project.make(&["ingest"]).succeeds().log();
    assert_says(&log, &["3 left out because test has their group or text"]);
    assert_eq!(project.rows("SELECT split FROM task_documents WHERE group_id = 'p7'"), ["test"]);

    let project = with_task("kind = 'ner'\npaths = 'gold'\nfolds = 2\ngroup = 'gold-(\\d)'");
    project.make(&["ingest"]).succeeds();
    let groups = "SELECT group_id, count(DISTINCT fold) FROM task_documents GROUP BY 1 ORDER BY 1";
    assert_eq!(project.rows(groups), ["0,1", "1,1", "2,1", "3,1"]);
}

#[test]
fn a_faulty_task_is_refused_with_its_cure() {
    for (keys, says) in [
        ("kind = 'binary'\npaths = 'classes.csv'\nlabel = 'patient'", "has 40"),
        ("kind = 'multiclass'\npaths = 'classes.csv'\nlabel = 'text'", "label column"),
        ("kind = 'multilabel'\npaths = 'classes.csv'\nlabel = 'text'", "label column"),
        ("kind = 'binary'\npaths = 'classes.csv'\npositive = 'Yes'", "capitals"),
        ("kind = 'binary'\npaths = 'classes.csv'\ngroup = 'person'", "tasks.t.group"),
        ("kind = 'binary'\npaths = 'classes.csv'\ngroup = 'patient'\nfolds = 30", "lower folds"),
        ("kind = 'binary'\npaths = 'missing.csv'", "tasks.t.paths"),
        ("kind = 'ner'\npaths = 'gold'\ntypes = 'DRUG'", "DRUG"),
        ("kind = 'ner'\npaths = 'gold'\nmax_tokens = 257", "the limit of"),
    ] {
        let error = with_task(keys).make(&["all"]).error();
        assert_says(&error, &[says]);
        assert!(!error.contains("koorts"), "{error}");
    }
    assert_says(&Project::new().make(&["finetune"]).error(), &["[tasks.NAME]"]);
}

#[test]
fn the_text_of_a_task_is_not_pretrained_on_however_it_is_cut_into_words() {
    let project = Project::new();
    project.write(
        "recipe.toml",
        "corpus = { paths = 'notes.csv', validation = 0 }\ntrain.base = 'base'\n\
         [tasks.t]\nkind = 'ner'\ntrain = 'gold'\ntest = 'test.conll'",
    );
    project.write("notes.csv", "text\nPijn. Sinds gisteren KOORTS (en hoest). Moe.\nGeen pijn.\n");
    let words =
        "sinds O\ngisteren O\nkoorts B-SYMPTOM\n( O\nen O\nhoest O\n) O\n. O\n\ngeen O\npijn O\n";
    project.write("test.conll", words);
    let lengths = "SELECT cardinality(token_ids) - 2 FROM examples";
    assert_says(
        &project.make(&["tokenize"]).succeeds().log(),
        &["2 sentences left out because a task"],
    );
    assert_eq!(project.rows(lengths), ["4"]);
    project.make(&["tokenize", "SET=train.on_evaluation_text=true"]).succeeds();
    assert_eq!(project.rows(lengths).len(), 2);
}

#[test]
fn the_text_of_a_task_is_found_also_where_the_corpus_breaks_it_elsewhere() {
    let project = Project::new();
    project.extend_recipe("[tasks.t]\nkind = 'binary'\ntrain = 'classes.csv'\ntest = 'test.csv'");
    write_classified(&project);
    project.write(
        "test.csv",
        "text,label\nZij fietst graag naar Zwolle hij wandelt liever naar Urk,no\n",
    );
    let note =
        "Zij fietst graag naar Zwolle. Hij wandelt liever naar Urk. Zij fietst graag naar Ede.";
    project.write("corpus/more.csv", &format!("patient_id,date,text\n1000,,{note}\n"));
    project.make(&["tokenize", "SET=corpus.validation=0"]).succeeds();
    let trained = "SELECT text FROM examples JOIN sentences USING (sentence_id) \
        WHERE text LIKE '%fietst graag%' OR text LIKE '%Urk%'";
    assert_eq!(project.rows(trained), ["Zij fietst graag naar Ede."]);
}

#[test]
fn another_positive_label_only_scores_again_and_another_kind_fine_tunes_again() {
    let project = with_task("kind = 'binary'\npaths = 'truths.csv'\nfolds = 2\nepochs = 1");
    let text = fs::read_to_string(project.path("classes.csv")).unwrap();
    project.write("truths.csv", &text.replace(",yes", ",True").replace(",no", ",False"));
    let trivial = "SELECT round(value, 3) FROM metrics WHERE model = 'trivial' AND split = 'test' \
        AND metric = 'precision' AND seed IS NULL";
    project.make(&["all"]).succeeds();
    assert_eq!(project.number(trivial), 0.2);
    let log = project.make(&["all", "SET=tasks.t.positive=False"]).succeeds().log();
    assert_eq!((project.number(trivial), log.matches("up to date").count()), (0.8, 2));
    let log = project.make(&["all", "SET=tasks.t.kind=multilabel"]).succeeds().log();
    assert!(!log.contains("up to date"), "{log}");
}

#[test]
fn a_class_with_one_document_in_each_fold_trains() {
    let project = with_task("kind = 'multiclass'\npaths = ['classes.csv', 'rare.csv']\nfolds = 3");
    project.write("rare.csv", "text,label\na,rare\nb,rare\nc,rare\n");
    project.make(&["ingest"]).succeeds();
    let rare = "SELECT fold, split FROM task_documents WHERE labels[1] = 'rare' ORDER BY 1";
    assert_eq!(project.rows(rare), ["0,train", "1,train", "2,train"]);
}

#[test]
fn an_ner_task_learns_and_its_predictions_go_to_brat_and_tsv() {
    let project = with_task(
        "kind = 'ner'\ntrain = 'gold'\ntest = 'test'\n\
         learning_rate = 1e-2\nepochs = 40\npatience = 0\nmax_tokens = 32\nvalidation = 'check'",
    );
    for (name, text) in
        [("test/a", "Sinds gisteren hoofdpijn."), ("check/b", "Nu weer veel hoofdpijn.")]
    {
        let start = text.find("hoofd").unwrap();
        project.write(&format!("{name}.txt"), text);
        project.write(
            &format!("{name}.ann"),
            &format!("T1\tSYMPTOM {start} {}\thoofdpijn\n", start + 9),
        );
    }
    for number in 0..20 {
        project.write(
            &format!("gold/more{number}.txt"),
            &format!("{}hoofdpijn.", "en ".repeat(number)),
        );
        let (start, end) = (3 * number, 3 * number + 9);
        project.write(
            &format!("gold/more{number}.ann"),
            &format!("T1\tSYMPTOM {start} {end}\thoofdpijn\n"),
        );
    }
    project.write("new/c.txt", &format!("Patiënt {}hoofdpijn.", "en ".repeat(600)));
    let all = project.make(&["all"]).succeeds();
    assert_says(&all.printed(), &["Test F1", "\ntrivial ", "\nbase "]);
    assert_eq!(all.jobs(), ["evaluate", "finetune/t/base-seed0", "task/t"]);
    assert!(project.path("out/tasks/t/base-seed0/model/model.safetensors").exists());

    let predictions = || {
        let mut command = program("ontobert");
        command.current_dir(project.path("")).args(["predictions", "--task", "t"]);
        command
    };
    let header = "filename\tlabel\tstart_span\tend_span\ttext\n";
    assert_says(&stdout_of(&mut predictions()), &[header, "a\tSYMPTOM\t15\t24\thoofdpijn\n"]);
    stdout_of(predictions().args(["--text", "new", "--brat", "found"]));
    let found = fs::read_to_string(project.path("found/c.ann")).unwrap();
    assert_eq!(found.matches("\tSYMPTOM 1808 1817\thoofdpijn\n").count(), 1, "{found}");
    let refused = predictions().args(["--brat", "gold"]).output().unwrap();
    assert_says(&String::from_utf8_lossy(&refused.stderr), &["gold is not empty"]);
    assert_eq!(oracle("finished_study.py", [project.path("out")]).trim(), "agree");
}

//! Models × checkpoints × tasks × folds × seeds as Make jobs.

use ontobert_test_support::{oracle, stdout_of};

use crate::project::{Project, assert_says, program};
use crate::tasks::write_classified;

const STUDY: &str = "
corpus.paths = 'corpus'
train = { base = 'base', steps = 6, batch = 8, learning_rate = 1e-2, kept_checkpoints = 2 }
finetune = { folds = 2, epochs = 8, patience = 0, learning_rate = 5e-3, batch = 8 }
tasks.ner = { kind = 'ner', paths = 'gold', batch = 2, entity_weight = 5 }
tasks.fever = { kind = 'binary', paths = 'classes.csv', group = 'patient', seeds = 2 }
models.scratch.train.strategy = 'scratch'
";

#[test]
fn a_study_runs_each_job_once_and_its_results_follow_from_its_predictions() {
    let project = Project::new();
    write_classified(&project);
    project.write("recipe.toml", STUDY);
    let make = |set: &str| project.make(&["-j2", "all", "THREADS=1", &format!("SET={set}")]);
    let trials = |jobs: Vec<String>| {
        Vec::from_iter(jobs.into_iter().filter(|job| job.starts_with("finetune")))
    };

    let first = make("").succeeds();
    assert_says(&first.printed(), &["Test F1 after", " ± ", "mean", "by checkpoint", "Slope"]);
    // The base once, and two checkpoints of two models; on two folds, with one seed and with two.
    assert_eq!(trials(first.jobs()).len(), 5 * (2 + 4));
    assert!(!project.path("out/tasks/ner/checkpoint2-fold0-seed0/model").exists());
    assert_eq!(oracle("finished_study.py", [project.path("out")]).trim(), "agree");
    assert_eq!(
        project.rows("SELECT DISTINCT model FROM metrics ORDER BY 1"),
        ["base", "default", "scratch", "trivial"]
    );
    let logged = "SELECT DISTINCT model, checkpoint, task, fold, seed FROM finetuning_log";
    assert_eq!(project.rows(logged).len(), 5 * (2 + 4));
    // Always saying yes, where a fifth is.
    let trivial = "SELECT value FROM metrics WHERE model = 'trivial' AND task = 'fever' \
        AND split = 'test' AND metric = 'f1' AND seed IS NULL";
    assert!((project.number(trivial) - 1.0 / 3.0).abs() < 1e-12);

    assert_eq!(make("").succeeds().log(), "plan: everything is up to date\n");
    let more = trials(make("tasks.ner.seeds=2").jobs());
    assert_eq!(more.len(), 5 * 2);
    assert!(more.iter().all(|job| job.starts_with("finetune/ner/") && job.contains("seed1")));
    let retrained = trials(make("models.scratch.train.steps=4").jobs());
    assert_eq!(retrained.len(), 2 * (2 + 4));
    assert!(retrained.iter().all(|job| job.ends_with("@scratch")));
    // What the recipe no longer asks for is in no table.
    assert_eq!(project.number("SELECT max(seed) FROM predictions WHERE task = 'ner'"), 0.0);
    assert_eq!(project.number("SELECT max(seed) FROM metrics WHERE task = 'ner'"), 0.0);

    // Variants that differ only in fine-tuning share the pretraining, and what trials they can.
    project.write("recipe.toml", &format!("{STUDY}models.three.tasks.ner.folds = 3"));
    let jobs = make("models.scratch.train.steps=4").jobs();
    assert!(jobs.iter().all(|job| !job.starts_with("train") && !job.contains("fever")), "{jobs:?}");
    let mut predictions = program("ontobert");
    predictions.args(["predictions", "--task", "ner", "--model", "three", "--out"]);
    let found = "SELECT count(*) FROM predictions WHERE model = 'three' AND checkpoint = 2 \
        AND split = 'test'";
    let lines = stdout_of(predictions.arg(project.path("out"))).lines().count();
    assert_eq!(lines as f64, project.number(found) + 1.0);
}

#[test]
fn classes_and_several_labels_are_learned_from_jsonl() {
    let project = Project::new();
    let words = ["koorts", "hoest", "pijn"];
    let row = |number: usize| {
        let labels =
            Vec::from_iter((0..3).filter(|bit| number >> bit & 1 == 1).map(|bit| words[bit]));
        let text = format!("{} sinds {number}", labels.join(" en "));
        let class = labels.first().unwrap_or(&"none");
        serde_json::json!({ "text": text, "labels": labels, "class": class }).to_string() + "\n"
    };
    project.write("notes.jsonl", &String::from_iter((0..240).map(row)));
    project.write(
        "recipe.toml",
        "train.base = 'base'\n\
         finetune = { paths = 'notes.jsonl', folds = 2, learning_rate = 5e-3, dropout = 0 }\n\
         tasks.several.kind = 'multilabel'\ntasks.one = { kind = 'multiclass', label = 'class' }",
    );
    project.make(&["all"]).succeeds();
    let f1 = |model: &str| {
        project.rows(&format!(
            "SELECT value FROM metrics WHERE model = '{model}' AND split = 'test' \
             AND metric = 'f1' AND seed IS NULL AND task <> 'mean' ORDER BY task"
        ))
    };
    assert!(f1("base").iter().all(|f1| f1.parse::<f64>().unwrap() > 0.9), "{:?}", f1("base"));
    // Half of the notes have the most frequent class, and each label.
    for (found, expected) in f1("trivial").iter().zip([0.5, 2.0 / 3.0]) {
        assert!((found.parse::<f64>().unwrap() - expected).abs() < 0.01, "{found}");
    }
    assert_eq!(oracle("finished_study.py", [project.path("out")]).trim(), "agree");
}

//! Finds oracles, models and open data for the tests. `make test` sets all of them up.

pub mod training;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The root of the checkout.
pub fn repository() -> PathBuf {
    let support = Path::new(env!("CARGO_MANIFEST_DIR"));
    support.ancestors().nth(2).expect("tests/support lies two folders deep").to_owned()
}

fn from_make(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set. Run the tests with `make test`."))
        .into()
}

/// A command that runs `tests/<script>` in the Python environment of the tests.
pub fn python(script: &str) -> Command {
    let mut command = Command::new(from_make("ONTOBERT_PYTHON"));
    command.arg(repository().join("tests").join(script));
    command
}

/// Runs a command that must succeed, and returns what it printed.
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    String::from_utf8(output.stdout).expect("the output is UTF-8")
}

/// Runs `tests/oracles/<script>`, and returns what it printed.
pub fn oracle(script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    stdout_of(python(&format!("oracles/{script}")).args(arguments))
}

/// The folder of a spaCy model, such as `nl_core_news_md`.
pub fn spacy_model(name: &str) -> PathBuf {
    from_make("ONTOBERT_CACHE").join("models/spacy").join(name)
}

/// The folder of a Hugging Face model, which is downloaded on first use.
pub fn hub_model(id: &str) -> PathBuf {
    oracle("hub_folder.py", [id]).trim().into()
}

/// A file of the open data sets, which are not part of the project. They lie in the folder that
/// `ONTOBERT_OPEN_DATA` names. Where the file is absent, this says that the test is skipped.
pub fn open_data(file: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("ONTOBERT_OPEN_DATA")
        .map_or_else(|| repository().join("../shared/data"), PathBuf::from);
    let path = folder.join(file);
    if path.exists() {
        return Some(path);
    }
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    // Not `eprintln!`: the test harness hides that when a test passes.
    writeln!(std::io::stderr(), "SKIPPED {test}: {} is absent", path.display()).ok();
    None
}

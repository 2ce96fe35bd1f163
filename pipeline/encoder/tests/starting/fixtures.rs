//! Bases, corpora and ways to look at a starting model.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ontobert_encoder::Tokenizer;
use ontobert_encoder::starting::{NewToken, Weights, WordCounter, WordCounts, write_model};
use ontobert_test_support::{hub_model, oracle};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use tempfile::TempDir;

/// WordPiece, byte-level BPE and Unigram.
pub const KINDS: [&str; 3] = ["bert", "roberta", "xlm-roberta"];
pub const MIN_GROUPS: usize = 5;
pub const SIZE: usize = 1200;

pub static WORD_PIECE: LazyLock<PathBuf> =
    LazyLock::new(|| hub_model("sentence-transformers/all-MiniLM-L6-v2"));
pub static BYTE_LEVEL: LazyLock<PathBuf> =
    LazyLock::new(|| hub_model("distilbert/distilroberta-base"));
pub static UNIGRAM: LazyLock<PathBuf> = LazyLock::new(|| hub_model("FacebookAI/xlm-roberta-base"));

/// Texts, each with its group.
pub type Corpus = Vec<(u64, String)>;

/// One of the folders of `vocabulary_bases.py`.
pub fn base(name: &str) -> PathBuf {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vocabulary-bases");
        fs::remove_dir_all(&root).ok();
        oracle("vocabulary_bases.py", [&root, &WORD_PIECE, &BYTE_LEVEL, &UNIGRAM]);
        root
    });
    ROOT.join(name)
}

/// 400 notes of 40 patients, with more made-up words than a vocabulary of `SIZE` has room for.
pub fn notes() -> Corpus {
    let stems = "gastr neur derm hepat nephr cardi arthr oste my encephal pneum col cyst angi";
    let endings = "itis osis oma algia opathy ectomy ogram oplasty ology oscopy";
    let [stems, endings] = [stems, endings].map(|list| list.split(' ').collect::<Vec<_>>());
    let mut generator = ChaCha8Rng::seed_from_u64(0);
    let note = |number: u64| {
        let mut text = String::from("Får far, hår har. Han får hår; far har hba1c");
        for _ in 0..30 {
            let [first, second, ending] =
                [&stems, &stems, &endings].map(|list| list.choose(&mut generator).unwrap());
            text += &format!(" {first}o{second}{ending} {second}{ending}");
        }
        text += &format!(" RR 120/80 ({} mg) 2024 ٣٤ m²³", generator.random_range(0..200));
        (number % 40, text)
    };
    (0..400).map(note).collect()
}

/// The texts of a `.jsonl.zst` file, each a group of its own.
pub fn documents(file: &Path) -> Corpus {
    let lines = String::from_utf8(zstd::decode_all(File::open(file).unwrap()).unwrap()).unwrap();
    let text = |line| serde_json::from_str::<Value>(line).unwrap()["text"].as_str().unwrap().into();
    (0..).zip(lines.lines().map(text)).collect()
}

pub fn counter(base: &Path) -> WordCounter {
    WordCounter::new(&Tokenizer::load(base).unwrap(), MIN_GROUPS).unwrap()
}

pub fn count(counter: &WordCounter, part: &[(u64, String)]) -> WordCounts {
    counter.count(part.iter().map(|(group, text)| (*group, text.as_str()))).unwrap()
}

pub struct Started {
    pub folder: TempDir,
    pub tokens: Vec<NewToken>,
}

impl Started {
    pub fn new(base: &Path, corpus: &[(u64, String)], size: usize, weights: Weights) -> Self {
        Self::from_counts(base, count(&counter(base), corpus), size, weights)
    }

    pub fn from_counts(base: &Path, counts: WordCounts, size: usize, weights: Weights) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let tokens = write_model(base, counts, Some(size), &weights, folder.path()).unwrap();
        Self { folder, tokens }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The name and content of each file.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let entries = fs::read_dir(self.path()).unwrap().map(Result::unwrap);
        let mut files: Vec<_> = entries
            .map(|entry| {
                (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
            })
            .collect();
        files.sort();
        files
    }
}

/// With the special tokens at both ends.
pub fn ids(tokenizer: &Tokenizer, text: &str) -> Vec<u32> {
    tokenizer.windows(text, &[], usize::MAX).unwrap().windows.remove(0).token_ids
}

pub fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

//! Starting models with a vocabulary of their own.
//!
//! A [`WordCounter`] counts the words of a corpus, part by part. [`write_model`] learns a vocabulary
//! of the base's kind from them, and writes it with the base's weights or with new ones.

mod configuration;
mod counter;
mod tensors;

use std::path::Path;

use anyhow::Result;
pub use ontobert_vocabulary::WordCounts;

use crate::config::Config;
use crate::tokenizer::Tokenizer;
use crate::tokenizer::retrained::Retrained;
use crate::training::export::create_apart;
use crate::weights::{MODEL_FILE, WeightFile, write_safetensors};
use configuration::Sizes;
pub use counter::WordCounter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    /// The base's. A token that it lacks takes the mean of its pieces.
    Inherited,
    /// Random ones. A size that is `None` is the base's; heads then keep the base's width, or the
    /// next wider one that divides the hidden size.
    New { layers: Option<usize>, hidden_size: Option<usize>, heads: Option<usize>, seed: u64 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewToken {
    pub id: u32,
    /// As the vocabulary spells it.
    pub token: String,
    /// In the corpus, when it is tokenized with the new vocabulary.
    pub occurrences: u64,
    pub in_base: bool,
}

/// Fails if no model of this size can be made from the base. Reads only its `config.json`.
pub fn check(base: &Path, weights: &Weights) -> Result<()> {
    Sizes::new(&Config::load(base)?, weights).map(drop)
}

/// Writes a Hugging Face folder with at most `size` tokens. `None` is the base's number, or 32,000
/// if that is above 64,000.
pub fn write_model(
    base: &Path,
    counts: WordCounts,
    size: Option<usize>,
    weights: &Weights,
    folder: &Path,
) -> Result<Vec<NewToken>> {
    let (config, tokenizer) = (Config::load(base)?, Tokenizer::load(base)?);
    let (sizes, file) = (Sizes::new(&config, weights)?, WeightFile::of_model(base)?);
    create_apart(folder, base)?;

    let words = counts.into_words();
    // Learning takes one thread, and so do reading and writing the weights.
    let (vocabulary, of_base) = rayon::join(
        || Retrained::learn(&tokenizer, &words, size),
        || (*weights == Weights::Inherited).then(|| tensors::of_base(&config, &file)),
    );
    let vocabulary = vocabulary?;
    vocabulary.save(folder)?;
    let new_config = configuration::write(&config, sizes, &vocabulary, folder)?;
    let tensors = match *weights {
        Weights::Inherited => {
            let of_base = of_base.expect("they were read above")?;
            tensors::inherited(of_base, &config, &file, &vocabulary)?
        }
        Weights::New { seed, .. } => tensors::random(&new_config, &file, &vocabulary, seed)?,
    };
    let (written, occurrences) = rayon::join(
        move || write_safetensors(&folder.join(MODEL_FILE), &tensors, &[("format", "pt")]),
        || vocabulary.occurrences(&words),
    );
    written?;

    let counted = (0..).zip(&vocabulary.tokens).zip(occurrences);
    let describe = |((id, token), occurrences): ((u32, &String), u64)| {
        let in_base = vocabulary.id_in_base(token).is_some();
        NewToken { id, token: token.clone(), occurrences, in_base }
    };
    Ok(counted.map(describe).collect())
}

//! A starting model's weights.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tch::{Device, Kind, Tensor};

use super::configuration::pad_id;
use crate::compute::Compute;
use crate::config::{Config, Family};
use crate::model::{Bert, Layout, MlmHead, Parameters};
use crate::tokenizer::retrained::Retrained;
use crate::training::export::pooler;
use crate::weights::WeightFile;

const HOST: Compute = Compute { device: Device::Cpu, kind: Kind::Float };
const WORDS: &str = "word_embeddings.weight";
const POSITIONS: &str = "position_embeddings.weight";

type Tensors = Vec<(String, Tensor)>;

/// The weights that the base's configuration names, and what the names of its MLM head start with.
pub fn of_base(base: &Config, file: &WeightFile) -> Result<(Tensors, &'static str)> {
    let mut layout = Layout::default();
    let bert = Bert::declare(base, &mut layout);
    let head = MlmHead::declare(base, &bert, &mut Layout::default()).prefix;
    if file.has_any(head) {
        MlmHead::declare(base, &bert, &mut layout);
    }
    Ok((load(layout, file)?, head))
}

/// Those, with a row for each new token.
pub fn inherited(
    (mut tensors, head): (Tensors, &str),
    base: &Config,
    file: &WeightFile,
    vocabulary: &Retrained,
) -> Result<Tensors> {
    let pieces: Vec<_> =
        vocabulary.tokens.par_iter().map(|t| vocabulary.pieces_in_base(t)).collect();
    ensure!(
        pieces.iter().flatten().all(|&id| i64::from(id) < base.architecture.vocab_size),
        "the base's tokenizer has more tokens than its model. Use the tokenizer that belongs to \
         its weights."
    );
    for (name, tensor) in &mut tensors {
        if name.ends_with(WORDS)
            || matches!(name.strip_prefix(head), Some("bias" | "decoder.weight"))
        {
            *tensor = mean_rows(tensor, &pieces);
        }
    }
    tensors.extend(pooler(file, base)?);
    Ok(with_decoder_bias(tensors, base, head))
}

/// An encoder and its MLM head as transformers initialises them. Nothing is read from `file`.
pub fn random(
    config: &Config,
    file: &WeightFile,
    vocabulary: &Retrained,
    seed: u64,
) -> Result<Tensors> {
    let mut layout = Layout::default();
    let bert = Bert::declare(config, &mut layout);
    let head = MlmHead::declare(config, &bert, &mut layout).prefix;
    layout.initialise("", seed, config.architecture.initializer_range);
    let tensors = load(layout, file)?;
    if let Some(pad) = pad_id(config, vocabulary)? {
        let is_padded = |name: &str| {
            name.ends_with(WORDS) || name.ends_with(POSITIONS) && config.family != Family::Bert
        };
        for (_, table) in tensors.iter().filter(|(name, _)| is_padded(name)) {
            let _ = table.get(pad.into()).zero_();
        }
    }
    Ok(with_decoder_bias(tensors, config, head))
}

fn load(layout: Layout, file: &WeightFile) -> Result<Tensors> {
    let parameters = Parameters::load(layout, file, HOST)?;
    Ok(parameters.by_name(&parameters.master))
}

// table: [base's tokens] or [base's tokens, hidden] → [new tokens] or [new tokens, hidden]
fn mean_rows(table: &Tensor, pieces: &[Vec<u32>]) -> Tensor {
    let owned = (0..)
        .zip(pieces)
        .flat_map(|(token, ids)| ids.iter().map(move |&id| (token, i64::from(id))));
    let (tokens, ids): (Vec<i64>, Vec<i64>) = owned.unzip();
    let lengths: Vec<f32> = pieces.iter().map(|ids| ids.len() as f32).collect();
    let mut shape = table.size();
    let rows = table.view([shape[0], -1]).index_select(0, &Tensor::from_slice(&ids));
    shape[0] = pieces.len() as i64;
    let sums =
        HOST.zeros(&[shape[0], rows.size()[1]]).index_add(0, &Tensor::from_slice(&tokens), &rows);
    (sums / Tensor::from_slice(&lengths).unsqueeze(1)).view(shape.as_slice())
}

/// transformers gives an untied decoder a bias of its own.
fn with_decoder_bias(mut tensors: Tensors, config: &Config, head: &str) -> Tensors {
    let bias = tensors.iter().find(|(name, _)| name.strip_prefix(head) == Some("bias"));
    if let Some((_, bias)) = bias.filter(|_| !config.architecture.tie_word_embeddings) {
        tensors.push((format!("{head}decoder.bias"), bias.shallow_clone()));
    }
    tensors
}

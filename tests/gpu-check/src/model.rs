//! Writes a BERT with random weights, as a folder that transformers loads too.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use ontobert_test_support::training::Shape;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::json;
use tempfile::TempDir;

use crate::language;

const WEIGHTS: &str = "model.safetensors";

/// Biases and norms vary by `deviation` too, so that one that is left out shows.
pub fn random(shape: Shape, deviation: f32) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text);
    let mut config = json!(shape);
    config["model_type"] = json!("bert");
    write("config.json", config.to_string())?;
    write("tokenizer_config.json", json!({ "tokenizer_class": "BertTokenizer" }).to_string())?;
    write("vocab.txt", language::vocabulary(shape.vocab_size).join("\n"))?;

    let mut random = ChaCha8Rng::seed_from_u64(0);
    let bound = deviation * 3_f32.sqrt();
    let mut weights = Vec::new();
    for (name, sizes) in tensors(shape) {
        let mean = if name.ends_with("LayerNorm.weight") { 1.0 } else { 0.0 };
        let values = (0..sizes.iter().product()).map(|_| mean + random.random_range(-bound..bound));
        weights.push((name, sizes, values.collect::<Vec<f32>>()));
    }
    let mut views = Vec::new();
    for (name, sizes, values) in &weights {
        views.push((
            name,
            TensorView::new(Dtype::F32, sizes.clone(), bytemuck::cast_slice(values))?,
        ));
    }
    let metadata = HashMap::from([("format".to_owned(), "pt".to_owned())]);
    safetensors::serialize_to_file(views, Some(metadata), &folder.path().join(WEIGHTS))?;
    Ok(folder)
}

/// All of a folder's weights, in one order for every folder of this shape.
pub fn weights(folder: &Path, shape: Shape) -> Result<Vec<f32>> {
    let bytes = fs::read(folder.join(WEIGHTS))?;
    let (file, mut values) = (SafeTensors::deserialize(&bytes)?, Vec::new());
    for (name, _) in tensors(shape) {
        values.extend(
            file.tensor(&name)?.data().as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)),
        );
    }
    Ok(values)
}

/// The names and sizes of `BertForMaskedLM`'s weights.
fn tensors(shape: Shape) -> Vec<(String, Vec<usize>)> {
    let Shape { hidden_size: hidden, intermediate_size: wide, vocab_size, .. } = shape;
    let tables =
        [("word", vocab_size), ("position", shape.max_position_embeddings), ("token_type", 2)];
    let tables = tables.map(|(name, rows)| {
        (format!("bert.embeddings.{name}_embeddings.weight"), vec![rows, hidden])
    });
    let mut modules = vec![
        ("bert.embeddings.LayerNorm".to_owned(), vec![hidden]),
        ("cls.predictions.transform.dense".to_owned(), vec![hidden, hidden]),
        ("cls.predictions.transform.LayerNorm".to_owned(), vec![hidden]),
    ];
    for layer in 0..shape.num_hidden_layers {
        let parts = [
            ("attention.self.query", vec![hidden, hidden]),
            ("attention.self.key", vec![hidden, hidden]),
            ("attention.self.value", vec![hidden, hidden]),
            ("attention.output.dense", vec![hidden, hidden]),
            ("attention.output.LayerNorm", vec![hidden]),
            ("intermediate.dense", vec![wide, hidden]),
            ("output.dense", vec![hidden, wide]),
            ("output.LayerNorm", vec![hidden]),
        ];
        modules.extend(
            parts.map(|(part, sizes)| (format!("bert.encoder.layer.{layer}.{part}"), sizes)),
        );
    }
    let of_modules = modules.into_iter().flat_map(|(name, sizes)| {
        [(format!("{name}.bias"), vec![sizes[0]]), (format!("{name}.weight"), sizes)]
    });
    let head_bias = ("cls.predictions.bias".to_owned(), vec![vocab_size]);
    tables.into_iter().chain(of_modules).chain([head_bias]).collect()
}

//! Picks a tag for each word from its encoding.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::model::{Layers, read};
use crate::strings::StringId;
use ontobert_math::{Kernels, Lanes, Matrix, first_maximum, floats};

pub struct Classifier {
    layer: Matrix,
    tags: Vec<String>,
}

impl Classifier {
    pub fn tagger(kernels: Kernels, folder: &Path, width: usize) -> Result<Self> {
        #[derive(Deserialize)]
        struct Settings {
            labels: Vec<String>,
        }
        let settings: Settings =
            read(&folder.join("cfg"), |json| Ok(serde_json::from_slice(json)?))?;
        Self::new(kernels, folder, width, settings.labels)
    }

    /// Its classes are bundles of features, of which only the part of speech is kept.
    pub fn morphologizer(kernels: Kernels, folder: &Path, width: usize) -> Result<Self> {
        #[derive(Deserialize)]
        struct Settings {
            /// The order of the keys is that of the classes.
            labels_morph: Map<String, Value>,
            labels_pos: Map<String, Value>,
        }
        let tags = read(&folder.join("cfg"), |json| {
            let settings: Settings = serde_json::from_slice(json)?;
            let tag = |class| StringId(settings.labels_pos.get(class)?.as_u64()?).symbol();
            (settings.labels_morph.keys())
                .map(|class| tag(class).map(String::from).context("a class has no part of speech"))
                .collect()
        })?;
        Self::new(kernels, folder, width, tags)
    }

    fn new(kernels: Kernels, folder: &Path, width: usize, tags: Vec<String>) -> Result<Self> {
        let layer = Layers::read(folder, |layers| {
            layers.nth("softmax", 0)?.affine(kernels, [tags.len(), width])
        })?;
        Ok(Self { layer, tags })
    }

    pub fn classify<'a>(
        &'a self,
        encodings: &[Lanes],
        scores: &mut Vec<Lanes>,
        tags: &mut [&'a str],
    ) {
        self.layer.apply(encodings, scores);
        for (tag, scores) in tags.iter_mut().zip(scores.chunks(self.layer.output_lanes())) {
            *tag = &self.tags[first_maximum(&floats(scores)[..self.tags.len()]).0];
        }
    }
}

//! Writes a retrained tokenizer as transformers reads it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use tokenizers::{Model, PostProcessorWrapper};

use super::Retrained;
use super::kind::Kind;
use crate::json_file::{JsonObject, unwritable};
use crate::tokenizer::{FILE, OLDER_FILES};

impl Retrained<'_> {
    pub fn save(&self, folder: &Path) -> Result<()> {
        let (pipeline, path) =
            (self.pipeline().map_err(|_| self.base.unusable())?, folder.join(FILE));
        pipeline.save(&path, false).map_err(|error| unwritable(&path, error))?;
        // An export copies these along, so none may be left of another vocabulary.
        for (name, text) in OLDER_FILES.into_iter().zip(self.older_files()) {
            let path = folder.join(name);
            let result = match text {
                Some(text) => fs::write(&path, text),
                None => fs::remove_file(&path).or_else(|error| {
                    (error.kind() == ErrorKind::NotFound).then_some(()).ok_or(error)
                }),
            };
            result.map_err(|error| unwritable(&path, error))?;
        }
        self.base.settings.without_ids().save(folder, &pipeline)
    }

    /// The text of each of `OLDER_FILES` that this kind has.
    fn older_files(&self) -> [Option<String>; OLDER_FILES.len()] {
        match self.splitter.kind {
            Kind::WordPiece { .. } => [Some(self.tokens.join("\n") + "\n"), None, None, None, None],
            Kind::ByteLevel => {
                let ids = self.tokens.iter().cloned().zip((0..).map(|id: u32| json!(id)));
                let ids = Value::Object(ids.collect::<JsonObject>()).to_string();
                let lines = self.merges.iter().map(|(left, right)| format!("{left} {right}\n"));
                let merges = ["#version: 0.2\n".to_owned()].into_iter().chain(lines).collect();
                [None, Some(ids), Some(merges), None, None]
            }
            Kind::Unigram { .. } => Default::default(),
        }
    }

    fn pipeline(&self) -> tokenizers::Result<tokenizers::Tokenizer> {
        let base = &self.base.pipeline;
        let mut post_processor = serde_json::to_value(base.get_post_processor())?;
        self.renumber(&mut post_processor);
        let post_processor: Option<PostProcessorWrapper> = serde_json::from_value(post_processor)?;
        let mut pipeline = tokenizers::Tokenizer::new(self.model.clone());
        pipeline
            .with_normalizer(self.splitter.normalizer.clone())?
            .with_pre_tokenizer(base.get_pre_tokenizer().cloned())
            .with_post_processor(post_processor)
            .with_decoder(base.get_decoder().cloned());
        pipeline.add_tokens(self.added_tokens())?;
        Ok(pipeline)
    }

    /// Gives the special tokens in a post-processor their new ids.
    fn renumber(&self, processor: &mut Value) {
        let id = |token: &Value| json!(token.as_str().and_then(|t| self.model.token_to_id(t)));
        for (key, value) in processor.as_object_mut().into_iter().flatten() {
            match (key.as_str(), value) {
                ("cls" | "sep", Value::Array(pair)) if pair.len() == 2 => pair[1] = id(&pair[0]),
                ("special_tokens", Value::Object(templates)) => {
                    for template in templates.values_mut() {
                        let tokens = template["tokens"].as_array().into_iter().flatten();
                        template["ids"] = tokens.map(id).collect();
                    }
                }
                ("processors", Value::Array(steps)) => {
                    steps.iter_mut().for_each(|s| self.renumber(s))
                }
                _ => {}
            }
        }
    }
}

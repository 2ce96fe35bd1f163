//! `config.cfg`: which components a model has, and whether this runtime can run them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;

use super::{blame, read};

const CONFIG: &str = "config.cfg";

/// Components that change no token, tag or arc. Lemmatizers go by many names and are also skipped.
const IRRELEVANT: [&str; 7] = [
    "ner",
    "entity_ruler",
    "entity_linker",
    "span_ruler",
    "spancat",
    "textcat",
    "textcat_multilabel",
];

/// Languages whose word features spaCy computes by code of their own.
const NORMS_IN_PYTHON: [&str; 3] = ["hi", "ht", "ne"];

/// The folders of the components that tags and arcs depend on.
pub struct Pipeline {
    pub folder: PathBuf,
    pub language: String,
    pub tok2vec: PathBuf,
    pub parser: PathBuf,
    pub tagger: Option<PathBuf>,
    pub morphologizer: Option<PathBuf>,
    pub attribute_ruler: Option<PathBuf>,
}

impl Pipeline {
    pub fn read(folder: &Path) -> Result<Self> {
        let folder = blame(folder, model_folder(folder))?;
        read(&folder.join(CONFIG), |bytes| {
            Self::new(&folder, &Config::parse(str::from_utf8(bytes)?))
        })
    }

    fn new(folder: &Path, config: &Config) -> Result<Self> {
        let tokenizer = match config.get::<serde_json::Value>("nlp", "tokenizer") {
            Ok(inline) => inline["@tokenizers"].clone(),
            Err(_) => config.get("nlp.tokenizer", "@tokenizers")?,
        };
        ensure!(tokenizer == "spacy.Tokenizer.v1", "tokenizer {tokenizer} is not supported");
        let language: String = config.get("nlp", "lang")?;
        ensure!(
            !NORMS_IN_PYTHON.contains(&language.as_str()),
            "language \"{language}\" is not supported"
        );
        let disabled: Vec<String> = config.get("nlp", "disabled")?;
        let mut found = HashMap::new();
        for name in config.get::<Vec<String>>("nlp", "pipeline")? {
            if disabled.contains(&name) {
                continue;
            }
            let factory: String = config.get(&format!("components.{name}"), "factory")?;
            // After the parser these find every boundary set; before it they would steer it.
            let is_idle = ["senter", "sentencizer"].contains(&factory.as_str())
                && found.contains_key("parser");
            if is_idle || IRRELEVANT.contains(&factory.as_str()) || factory.ends_with("lemmatizer")
            {
                continue;
            }
            config.check_architectures(&name, &factory)?;
            ensure!(
                !found.contains_key("attribute_ruler"),
                "component \"{name}\" after the attribute ruler is not supported"
            );
            let earlier = found.insert(factory, folder.join(&name));
            ensure!(earlier.is_none(), "component \"{name}\" is the second of its kind");
        }
        Ok(Self {
            folder: folder.to_owned(),
            language,
            tok2vec: found.remove("tok2vec").context("the pipeline has no tok2vec")?,
            parser: found.remove("parser").context("the pipeline has no parser")?,
            tagger: found.remove("tagger"),
            morphologizer: found.remove("morphologizer"),
            attribute_ruler: found.remove("attribute_ruler"),
        })
    }
}

/// `folder` itself, or the one model in it if it is a Python package.
fn model_folder(folder: &Path) -> Result<PathBuf> {
    if folder.join(CONFIG).exists() {
        return Ok(folder.to_owned());
    }
    let children = folder.read_dir()?.flatten().map(|entry| entry.path());
    let models: Vec<_> = children.filter(|child| child.join(CONFIG).exists()).collect();
    match &models[..] {
        [model] => Ok(model.clone()),
        [] => bail!("no {CONFIG} in this folder or directly below it"),
        _ => bail!("{} models lie in this folder, where one is expected", models.len()),
    }
}

/// JSON texts by section and key. The settings that matter here are never `${references}`.
struct Config<'a>(HashMap<(&'a str, &'a str), &'a str>);

impl<'a> Config<'a> {
    fn parse(text: &'a str) -> Self {
        let mut values = HashMap::new();
        let mut section = "";
        for line in text.lines().map(str::trim) {
            if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                section = name;
            } else if let Some((key, value)) = line.split_once('=') {
                values.insert((section, key.trim()), value);
            }
        }
        Self(values)
    }

    fn get<T: DeserializeOwned>(&self, section: &str, key: &str) -> Result<T> {
        let value = self.0.get(&(section, key)).and_then(|json| serde_json::from_str(json).ok());
        value.ok_or_else(|| anyhow!("[{section}] has no valid \"{key}\""))
    }

    fn check_architectures(&self, component: &str, factory: &str) -> Result<()> {
        const LISTENER: (&str, &str) = ("model.tok2vec", "spacy.Tok2VecListener.v1");
        let supported: &[_] = match factory {
            "tok2vec" => &[
                ("model", "spacy.Tok2Vec.v2"),
                ("model.embed", "spacy.MultiHashEmbed.v2"),
                ("model.encode", "spacy.MaxoutWindowEncoder.v2"),
            ],
            "tagger" | "morphologizer" => &[("model", "spacy.Tagger.v2"), LISTENER],
            "parser" => &[("model", "spacy.TransitionBasedParser.v2"), LISTENER],
            "attribute_ruler" => &[],
            _ => bail!("component \"{component}\" is a \"{factory}\", which is not supported"),
        };
        for (part, supported) in supported {
            let section = format!("components.{component}.{part}");
            let actual: String = self.get(&section, "@architectures")?;
            ensure!(actual == *supported, "[{section}] is {actual}; only {supported} is supported");
        }
        Ok(())
    }
}

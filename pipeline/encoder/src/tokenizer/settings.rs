//! What transformers keeps beside a vocabulary: `tokenizer_config.json` and its relatives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use tokenizers::{AddedToken, ModelWrapper, NormalizerWrapper, PreTokenizerWrapper, Tokenizer};

use crate::json_file::{self, JsonObject};

const FILE: &str = "tokenizer_config.json";

/// A special token's key in the settings, and its usual spelling in BERT and in RoBERTa.
pub type Role = (&'static str, &'static str, &'static str);
pub const CLS: Role = ("cls_token", "[CLS]", "<s>");
pub const SEP: Role = ("sep_token", "[SEP]", "</s>");
pub const UNKNOWN: Role = ("unk_token", "[UNK]", "<unk>");
const MASK: Role = ("mask_token", "[MASK]", "<mask>");
pub const PAD: Role = ("pad_token", "[PAD]", "<pad>");
const ROLES: [Role; 5] = [CLS, SEP, UNKNOWN, MASK, PAD];

pub struct Settings {
    path: PathBuf,
    json: JsonObject,
}

pub struct SpecialTokens {
    cls: u32,
    sep: u32,
    unknown: Option<u32>,
    pub mask: Option<u32>,
    /// These and any others, in order.
    all: Vec<u32>,
}

impl Settings {
    pub fn load(folder: &Path) -> Result<Self> {
        let read = |name| json_file::read_if_present::<JsonObject>(&folder.join(name));
        let mut json = read(FILE)?.unwrap_or_default();
        for (key, token) in read("special_tokens_map.json")?.unwrap_or_default() {
            if let Some(spelling) = spelling_of(&token) {
                json.entry(key).or_insert(spelling.into());
            }
        }
        Ok(Self { path: folder.join(FILE), json })
    }

    /// Also writes the choices that only the pipeline made, or transformers would use its defaults.
    pub fn save(&self, folder: &Path, pipeline: &Tokenizer) -> Result<()> {
        let mut json = self.json.clone();
        if let Some(NormalizerWrapper::BertNormalizer(bert)) = pipeline.get_normalizer() {
            json.insert("do_lower_case".into(), bert.lowercase.into());
            json.insert("strip_accents".into(), bert.strip_accents.into());
            json.insert("tokenize_chinese_chars".into(), bert.handle_chinese_chars.into());
        }
        if let Some(PreTokenizerWrapper::ByteLevel(bytes)) = pipeline.get_pre_tokenizer() {
            json.insert("add_prefix_space".into(), bytes.add_prefix_space.into());
        }
        json_file::write_without_paths(&folder.join(FILE), json)
    }

    /// The same settings for another vocabulary.
    pub fn without_ids(&self) -> Self {
        let mut json = self.json.clone();
        json.retain(|key, _| key != "added_tokens_decoder" && key != "vocab_size");
        Self { path: self.path.clone(), json }
    }

    fn flag(&self, key: &str) -> Option<bool> {
        self.json.get(key).and_then(Value::as_bool)
    }

    /// Lets the settings override the pipeline's own, and turns off what would change a text's
    /// tokens: truncation, padding, and the search for special tokens.
    pub fn apply(&self, pipeline: &mut Tokenizer) -> tokenizers::Result<()> {
        if let Some(&NormalizerWrapper::BertNormalizer(mut bert)) = pipeline.get_normalizer() {
            bert.lowercase = self.flag("do_lower_case").unwrap_or(bert.lowercase);
            bert.strip_accents = self.flag("strip_accents").or(bert.strip_accents);
            bert.handle_chinese_chars =
                self.flag("tokenize_chinese_chars").unwrap_or(bert.handle_chinese_chars);
            pipeline.with_normalizer(Some(bert))?;
        }
        if let Some(&PreTokenizerWrapper::ByteLevel(bytes)) = pipeline.get_pre_tokenizer()
            && let Some(prefix_space) = self.flag("add_prefix_space")
        {
            pipeline.with_pre_tokenizer(Some(bytes.add_prefix_space(prefix_space)));
        }
        pipeline.with_truncation(None)?.with_padding(None).set_encode_special_tokens(true);
        Ok(())
    }

    pub fn spelling(&self, (key, in_bert, in_roberta): Role, word_pieces: bool) -> &str {
        let usual = if word_pieces { in_bert } else { in_roberta };
        self.json.get(key).and_then(spelling_of).unwrap_or(usual)
    }

    /// The spelling and id of a special token, if the vocabulary has it.
    fn find(&self, role: Role, pipeline: &Tokenizer) -> Option<(String, u32)> {
        let word_pieces = matches!(pipeline.get_model(), ModelWrapper::WordPiece(_));
        [word_pieces, !word_pieces].into_iter().find_map(|word_pieces| {
            let spelling = self.spelling(role, word_pieces);
            Some((spelling.to_owned(), pipeline.token_to_id(spelling)?))
        })
    }

    pub fn require(&self, role: Role, pipeline: &Tokenizer) -> Result<(String, u32)> {
        self.find(role, pipeline).with_context(|| {
            let (path, key) = (self.path.display(), role.0);
            format!("{path}: the vocabulary has no {key}. Set {key} there to one of its tokens.")
        })
    }

    pub fn special_tokens(&self, pipeline: &Tokenizer) -> Result<SpecialTokens> {
        let id = |role| self.find(role, pipeline).map(|(_, id)| id);
        let added = pipeline.get_added_tokens_decoder();
        let marked = added.iter().filter(|(_, token)| token.special).map(|(&id, _)| id);
        let mut all: Vec<u32> = ROLES.into_iter().filter_map(id).chain(marked).collect();
        all.sort_unstable();
        Ok(SpecialTokens {
            cls: self.require(CLS, pipeline)?.1,
            sep: self.require(SEP, pipeline)?.1,
            unknown: id(UNKNOWN),
            mask: id(MASK),
            all,
        })
    }

    /// The tokens that `tokenizer.json` would list as added, by id.
    pub fn added_tokens(&self, pipeline: &Tokenizer) -> Result<BTreeMap<u32, AddedToken>> {
        let listed: Option<BTreeMap<String, u32>> =
            json_file::read_if_present(&self.path.with_file_name("added_tokens.json"))?;
        let ordinary = listed.into_iter().flatten().map(|token| (token, false));
        let special = ROLES.into_iter().filter_map(|role| Some((self.find(role, pipeline)?, true)));
        let described = self.json.get("added_tokens_decoder").and_then(Value::as_object);
        let described = described.into_iter().flatten().filter_map(|(id, token)| {
            Some((id.parse().ok()?, serde_json::from_value(token.clone()).ok()?))
        });
        Ok(ordinary
            .chain(special)
            .map(|((spelling, id), special)| (id, AddedToken::from(spelling, special)))
            .chain(described)
            .collect())
    }
}

/// A token is saved as its text, or as an object with more about it.
fn spelling_of(token: &Value) -> Option<&str> {
    token.as_str().or_else(|| token.get("content")?.as_str())
}

impl SpecialTokens {
    pub fn contains(&self, id: u32) -> bool {
        self.all.binary_search(&id).is_ok()
    }

    pub fn ids(&self) -> &[u32] {
        &self.all
    }

    /// The token that stands in for a text that has none.
    pub fn for_nothing(&self) -> u32 {
        self.unknown.unwrap_or(self.sep)
    }

    /// Whether a special token came out of the model because the text spells it.
    pub fn is_spelled_by_text(&self, id: u32, spelling: &str, source: &str) -> bool {
        let is_marker = || spelling == source && spelling.starts_with('<') && spelling.len() > 1;
        self.contains(id) && (Some(id) != self.unknown || is_marker())
    }

    pub fn enclose(&self, ids: impl Iterator<Item = u32>) -> Vec<u32> {
        [self.cls].into_iter().chain(ids).chain([self.sep]).collect()
    }
}

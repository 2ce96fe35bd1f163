//! The properties of a word that the network sees.

use std::path::Path;

use anyhow::{Context, Result};
use foldhash::HashMap;
use rmpv::Value;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::model::{Fields, decode, read};
use crate::strings::StringId;
use crate::tokenizer::{WordType, is_blank};

#[derive(Clone, Copy)]
pub enum Feature {
    Text,
    Lowercase,
    Norm,
    Prefix,
    Suffix,
    Shape,
    SpaceAfter,
    IsSpace,
}

impl Feature {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "ORTH" => Self::Text,
            "LOWER" => Self::Lowercase,
            "NORM" => Self::Norm,
            "PREFIX" => Self::Prefix,
            "SUFFIX" => Self::Suffix,
            "SHAPE" => Self::Shape,
            "SPACY" => Self::SpaceAfter,
            "IS_SPACE" => Self::IsSpace,
            _ => return None,
        })
    }

    pub fn value(self, text: &str, word: WordType, norms: &Norms) -> StringId {
        let starts = || text.char_indices().map(|(byte, _)| byte);
        match self {
            Self::Text => word.text,
            Self::Lowercase => StringId::of(&text.to_lowercase()),
            Self::Norm => word.norm.unwrap_or_else(|| norms.of(text, word.text)),
            Self::Prefix => StringId::of(&text[..starts().nth(1).unwrap_or(text.len())]),
            Self::Suffix => StringId::of(&text[starts().nth_back(2).unwrap_or(0)..]),
            Self::Shape => StringId::of(&shape(text)),
            Self::SpaceAfter => StringId(word.space_after.into()),
            Self::IsSpace => StringId(is_blank(text).into()),
        }
    }
}

/// The standard spellings of words. A word without one is lowercased.
pub struct Norms(HashMap<StringId, StringId>);

/// Each norm that all languages share, with its variants. No model folder lists these.
const SHARED_NORMS: [(&str, &str); 12] = [
    ("'s", "'S ’s ’S"),
    ("'", "’ ‘ ´ `"),
    ("\"", "” “ „ » « '' ´´ ‘‘ ’’ ``"),
    ("-", "— – -- --- ——"),
    ("$", "€ £ ¥ ฿ US$ C$ A$ ₺ ₹ ৳ ₩ Mex$ ₣ E£"),
    ("?", "？"),
    ("!", "！"),
    (",", "，"),
    (";", "；"),
    (":", "："),
    (".", "。 ।"),
    ("...", "…"),
];

impl Norms {
    pub fn read(vocab: &Path) -> Result<Self> {
        let mut norms = HashMap::default();
        for (norm, variants) in SHARED_NORMS {
            norms.extend(variants.split(' ').map(|text| (StringId::of(text), StringId::of(norm))));
        }
        read(&vocab.join("lookups.bin"), |bytes| {
            let tables = decode(bytes)?;
            for (id, norm) in
                tables.optional("lexeme_norm").and_then(Value::as_map).into_iter().flatten()
            {
                let (id, norm) = id.as_u64().zip(norm.as_str()).context("a norm is not text")?;
                norms.insert(StringId(id), StringId::of(norm));
            }
            Ok(Self(norms))
        })
    }

    fn of(&self, text: &str, id: StringId) -> StringId {
        self.0.get(&id).copied().unwrap_or_else(|| StringId::of(&text.to_lowercase()))
    }
}

/// `Patiënt-12` becomes `Xxxxx-dd`.
fn shape(text: &str) -> String {
    const LONG_WORD: usize = 100;
    const LONGEST_RUN: usize = 4;
    if text.chars().nth(LONG_WORD - 1).is_some() {
        return "LONG".to_owned();
    }
    let classes: Vec<char> = text.chars().map(character_class).collect();
    classes.chunk_by(char::eq).flat_map(|run| run.iter().take(LONGEST_RUN)).collect()
}

fn character_class(character: char) -> char {
    match character {
        'a'..='z' => 'x',
        // Python's `isalpha` leaves out the marks and numerals that `is_alphabetic` takes in.
        _ if character.general_category_group() == GeneralCategoryGroup::Letter => {
            if character.is_uppercase() { 'X' } else { 'x' }
        }
        _ if is_digit(character) => 'd',
        _ => character,
    }
}

/// Python's `isdigit`: decimal digits, and raised, lowered and circled ones, but no fractions.
fn is_digit(character: char) -> bool {
    character.general_category() == GeneralCategory::DecimalNumber
        || matches!(character as u32,
            0xB2 | 0xB3 | 0xB9 | 0x1369..=0x1371 | 0x19DA | 0x2070 | 0x2074..=0x2079
            | 0x2080..=0x2089 | 0x2460..=0x2468 | 0x2474..=0x247C | 0x2488..=0x2490 | 0x24EA
            | 0x24F5..=0x24FD | 0x24FF | 0x2776..=0x277E | 0x2780..=0x2788 | 0x278A..=0x2792
            | 0x10A40..=0x10A43 | 0x10E60..=0x10E68 | 0x11052..=0x1105A | 0x1F100..=0x1F10A)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize)]
    struct Tables {
        symbols: HashMap<String, u64>,
        norms: HashMap<String, String>,
        characters: String,
        shapes: String,
        spaces: String,
    }

    #[test]
    fn built_in_tables_equal_those_of_spacy() {
        let printed = ontobert_test_support::oracle("spacy_strings.py", [""; 0]);
        let tables: Tables = serde_json::from_str(&printed).unwrap();
        for (symbol, number) in tables.symbols {
            assert_eq!(StringId::of(&symbol), StringId(number), "{symbol}");
        }

        let norms =
            Norms::read(&ontobert_test_support::spacy_model("nl_core_news_md/vocab")).unwrap();
        for (text, norm) in tables.norms {
            assert_eq!(norms.of(&text, StringId::of(&text)), StringId::of(&norm), "{text}");
        }

        for (character, class) in tables.characters.chars().zip(tables.shapes.chars()) {
            assert_eq!(character_class(character), class, "{character:?}");
            assert_eq!(is_blank(&character.to_string()), tables.spaces.contains(character));
        }
    }
}

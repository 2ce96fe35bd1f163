//! Rules that correct tags and labels after parsing. English gets all its universal tags from them.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use rmpv::Value;

use crate::Token;
use crate::model::{Fields, decode, read};
use crate::tokenizer::{from_python, is_blank};

#[derive(Default)]
pub struct AttributeRuler {
    /// In order: a later rule overrides an earlier one.
    rules: Vec<Rule>,
    /// Rules by a value that their first token must have, so that a token tries only a few.
    by_value: HashMap<Attribute, HashMap<String, Vec<usize>>>,
    unindexed: Vec<usize>,
}

struct Rule {
    /// The conditions on each of a run of tokens.
    pattern: Vec<Vec<(Attribute, Test)>>,
    /// The token of the run that is changed.
    target: usize,
    tag: Option<String>,
    label: Option<String>,
}

/// Ordered from the most to the least selective.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Attribute {
    Text,
    Lowercase,
    IsSpace,
    FineTag,
    Label,
    Tag,
}

enum Test {
    OneOf(HashSet<String>),
    NoneOf(HashSet<String>),
    Contains(regex::Regex),
}

impl AttributeRuler {
    pub fn read(folder: &Path) -> Result<Self> {
        read(&folder.join("patterns"), |bytes| {
            let mut ruler = Self::default();
            for (entry, number) in decode(bytes)?.as_array().context("not a list")?.iter().zip(1..)
            {
                let rules = Rule::all_of(entry).with_context(|| format!("rule {number}"))?;
                rules.into_iter().for_each(|rule| ruler.add(rule));
            }
            Ok(ruler)
        })
    }

    fn add(&mut self, rule: Rule) {
        let required = rule.pattern[0].iter().filter_map(|(attribute, test)| match test {
            Test::OneOf(values) => Some((*attribute, values)),
            _ => None,
        });
        match required.min_by_key(|(attribute, _)| *attribute) {
            Some((attribute, values)) => {
                let index = self.by_value.entry(attribute).or_default();
                for value in values {
                    index.entry(value.clone()).or_default().push(self.rules.len());
                }
            }
            None => self.unindexed.push(self.rules.len()),
        }
        self.rules.push(rule);
    }

    pub fn needs_fine_tags(&self) -> bool {
        let mut conditions = self.rules.iter().flat_map(|rule| rule.pattern.iter().flatten());
        conditions.any(|(attribute, _)| *attribute == Attribute::FineTag)
    }

    pub fn apply<'p>(&'p self, document: &str, fine_tags: &[&str], tokens: &mut [Token<'p>]) {
        // All rules see the tokens as they were before any change.
        let before = Annotations { document, fine_tags, tokens };
        let mut changes = Vec::new();
        for start in 0..tokens.len() {
            let indexed = self.by_value.iter().filter_map(|(attribute, index)| {
                index.get(before.value(*attribute, start).as_ref())
            });
            for &rule in indexed.flatten().chain(&self.unindexed) {
                if self.rules[rule].matches(&before, start) {
                    changes.push((start + self.rules[rule].target, rule));
                }
            }
        }
        changes.sort();
        for (target, rule) in changes {
            let (token, Rule { tag, label, .. }) = (&mut tokens[target], &self.rules[rule]);
            token.tag = tag.as_deref().unwrap_or(token.tag);
            token.label = label.as_deref().unwrap_or(token.label);
        }
    }
}

impl Rule {
    /// A rule for each pattern of an entry; none if it sets only lemmas, fine tags or morphology.
    fn all_of(entry: &Value) -> Result<Vec<Self>> {
        let changes = entry.field("attrs", Value::as_map)?;
        let new_value = |name: &str| {
            let is_named = |key: &Value| key.as_str().is_some_and(|k| k.eq_ignore_ascii_case(name));
            let change = changes.iter().find(|(key, _)| is_named(key));
            change.map(|(_, value)| literal(value)).transpose()
        };
        let (tag, label) = (new_value("POS")?, new_value("DEP")?);
        if tag.is_none() && label.is_none() {
            return Ok(Vec::new());
        }
        let index = entry.optional("index").and_then(Value::as_i64).unwrap_or(0);
        let rules = entry.field("patterns", Value::as_array)?.iter().map(|pattern| {
            let tokens = pattern.as_array().context("a pattern is not a list")?;
            let length = tokens.len() as i64;
            ensure!((-length..length).contains(&index), "index {index} lies outside the pattern");
            Ok(Self {
                pattern: tokens.iter().map(conditions).collect::<Result<_>>()?,
                target: index.rem_euclid(length) as usize,
                tag: tag.clone(),
                label: label.clone(),
            })
        });
        rules.collect()
    }

    fn matches(&self, annotations: &Annotations, start: usize) -> bool {
        start + self.pattern.len() <= annotations.tokens.len()
            && self.pattern.iter().zip(start..).all(|(conditions, word)| {
                conditions.iter().all(|(attribute, test)| {
                    let value = annotations.value(*attribute, word);
                    match test {
                        Test::OneOf(values) => values.contains(value.as_ref()),
                        Test::NoneOf(values) => !values.contains(value.as_ref()),
                        Test::Contains(pattern) => pattern.is_match(&value),
                    }
                })
            })
    }
}

fn conditions(token: &Value) -> Result<Vec<(Attribute, Test)>> {
    let mut conditions = Vec::new();
    for (name, condition) in token.as_map().context("a token's conditions are not a map")? {
        let attribute = match literal(name)?.to_uppercase().as_str() {
            "ORTH" | "TEXT" => Attribute::Text,
            "LOWER" => Attribute::Lowercase,
            "IS_SPACE" => Attribute::IsSpace,
            "TAG" => Attribute::FineTag,
            "DEP" => Attribute::Label,
            "POS" => Attribute::Tag,
            other => bail!("a condition on {other} is not supported"),
        };
        let Some(operators) = condition.as_map() else {
            conditions.push((attribute, Test::OneOf(HashSet::from_iter([literal(condition)?]))));
            continue;
        };
        for (operator, operand) in operators {
            let list = || {
                operand.as_array().context("not a list")?.iter().map(literal).collect::<Result<_>>()
            };
            let test = match literal(operator)?.to_uppercase().as_str() {
                "IN" => Test::OneOf(list()?),
                "NOT_IN" => Test::NoneOf(list()?),
                "REGEX" => Test::Contains(regex::Regex::new(&from_python(&literal(operand)?))?),
                other => bail!("operator {other} is not supported"),
            };
            conditions.push((attribute, test));
        }
    }
    Ok(conditions)
}

fn literal(value: &Value) -> Result<String> {
    let text = value.as_str().or(value.as_bool().map(flag));
    text.map(String::from).context("a value is neither text nor true or false")
}

fn flag(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}

struct Annotations<'a> {
    document: &'a str,
    fine_tags: &'a [&'a str],
    tokens: &'a [Token<'a>],
}

impl Annotations<'_> {
    fn value(&self, attribute: Attribute, word: usize) -> Cow<'_, str> {
        let token = &self.tokens[word];
        let text = &self.document[token.bytes.clone()];
        let is_lowercase =
            || text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
        Cow::Borrowed(match attribute {
            Attribute::Lowercase if !is_lowercase() => return text.to_lowercase().into(),
            Attribute::Text | Attribute::Lowercase => text,
            Attribute::IsSpace => flag(is_blank(text)),
            Attribute::FineTag => self.fine_tags[word],
            Attribute::Label => token.label,
            Attribute::Tag => token.tag,
        })
    }
}

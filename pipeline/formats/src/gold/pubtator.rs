//! PubTator: a title line, an abstract line, and a line for each mention.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::GoldDocument;
use super::offsets::{OffsetCheck, Stated};
use crate::text::{Lines, Place, is_blank};
use crate::{Counts, count};

struct Article<'a> {
    id: String,
    text: String,
    mentions: Vec<Stated<'a>>,
}

pub fn read(
    file: &Path,
    check: &mut OffsetCheck,
    counts: &mut Counts,
) -> Result<Vec<GoldDocument>> {
    let mut documents = Vec::new();
    for Article { id, text, mentions } in articles(file, counts)? {
        let mentions = check.verify(&text, mentions, counts)?;
        if is_blank(&text) {
            count(counts, "gold documents without text", 1);
        } else {
            documents.push(GoldDocument { id, file: file.to_owned(), text, mentions });
        }
    }
    Ok(documents)
}

/// Whether the file begins with a title line.
pub fn is_pubtator(file: &Path) -> Result<bool> {
    let mut lines = Lines::open(file)?;
    Ok(lines.next_filled()?.is_some_and(|(_, line)| split_id(line).1.starts_with("|t|")))
}

fn split_id(line: &str) -> (&str, &str) {
    let (id, rest) = line.split_at(line.find(['|', '\t']).unwrap_or(0));
    (id.trim(), rest)
}

fn articles<'a>(file: &'a Path, counts: &mut Counts) -> Result<Vec<Article<'a>>> {
    let mut lines = Lines::open(file)?;
    let mut articles: Vec<Article> = Vec::new();
    while let Some((place, line)) = lines.next_filled()? {
        let (id, rest) = split_id(line);
        if let Some(title) = rest.strip_prefix("|t|") {
            articles.push(Article { id: id.into(), text: title.into(), mentions: Vec::new() });
            continue;
        }
        let Some(article) = articles.last_mut() else {
            bail!("{place}: PubTator begins with `id|t|title`. For brat, name the folder instead.");
        };
        let fields: Vec<_> = rest.split('\t').skip(1).collect();
        if let Some(summary) = rest.strip_prefix("|a|") {
            article.text.push(' ');
            article.text.push_str(summary);
        } else if let Some(mention) = mention(place, &fields) {
            article.mentions.push(mention);
        } else if is_relation(&fields) {
            count(counts, "relations, attributes and notes", 1);
        } else {
            bail!(
                "{place}: not a PubTator line. Write `id|t|title`, `id|a|abstract`, or id, start, \
                 end, text, type and concept with tabs between them, each on one line."
            );
        }
        ensure!(id == article.id, "{place}: the id is not that of the title above. Move the line.");
    }
    Ok(articles)
}

fn mention<'a>(place: Place<'a>, fields: &[&str]) -> Option<Stated<'a>> {
    let [start, end, quote, label, more @ ..] = fields else { return None };
    let fragment = start.trim().parse().ok()?..end.trim().parse().ok()?;
    let concepts = more.first().unwrap_or(&"").split(['|', '+']).map(str::trim);
    Some(Stated {
        place,
        fragments: vec![fragment],
        quote: (*quote).to_owned(),
        label: label.trim().to_owned(),
        concept_ids: concepts.filter(|id| !["", "-", "-1"].contains(id)).map(Into::into).collect(),
    })
}

/// `CID<TAB>D008750<TAB>D003866`
fn is_relation(fields: &[&str]) -> bool {
    matches!(fields, [kind, _, _, ..] if kind.starts_with(char::is_alphabetic))
}

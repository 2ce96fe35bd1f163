//! The recipe's keys, as the file readers take them.

use ontobert_formats::corpus::{self, TextUnit};
use ontobert_runtime::Counts;
use ontobert_runtime::recipe::{Recipe, Unit};

pub fn corpus_options(recipe: &Recipe) -> corpus::Options<'_> {
    let keys = &recipe.corpus;
    corpus::Options {
        text: &keys.text,
        id: keys.id.as_deref(),
        group: keys.group.as_deref(),
        date: keys.date.as_deref(),
        date_format: keys.date_format.as_deref(),
        unit: match keys.unit {
            Unit::File => TextUnit::File,
            Unit::Line => TextUnit::Line,
            Unit::Paragraph => TextUnit::Paragraph,
        },
    }
}

/// What a reader skipped, merged or repaired, for the closing line.
pub fn reader_counts(from_reader: &ontobert_formats::Counts) -> Counts {
    let mut counts = Counts::default();
    from_reader.iter().for_each(|(label, &count)| counts.add(label, count as usize));
    counts
}

//! What a job did, in numbers.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Labelled numbers, in the order in which they were first added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counts(Vec<(String, u64)>);

impl Counts {
    pub fn add(&mut self, label: &str, count: usize) {
        match self.0.iter_mut().find(|(known, _)| known == label) {
            Some((_, total)) => *total += count as u64,
            None => self.0.push((label.to_owned(), count as u64)),
        }
    }

    pub fn merge(&mut self, other: &Counts) {
        for (label, count) in &other.0 {
            self.add(label, *count as usize);
        }
    }

    pub fn get(&self, label: &str) -> u64 {
        self.0.iter().find(|(known, _)| known == label).map_or(0, |(_, count)| *count)
    }
}

/// Shows the first number, and the others where they are not zero.
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, (label, count)) in self.0.iter().enumerate() {
            if index == 0 || *count > 0 {
                write!(f, "{}{} {label}", if index == 0 { "" } else { ", " }, thousands(*count))?;
            }
        }
        Ok(())
    }
}

/// A number with thousands separators.
pub fn thousands(count: u64) -> impl fmt::Display {
    indicatif::HumanCount(count)
}

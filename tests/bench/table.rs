//! Markdown tables that print their rows as they come, and once more together.

use ontobert_runtime::thousands;

use crate::process::Cost;

pub struct Table {
    columns: &'static [&'static str],
    lines: Vec<String>,
}

impl Table {
    pub fn new(columns: &'static [&'static str]) -> Self {
        Self { columns, lines: Vec::new() }
    }

    pub fn add(&mut self, cells: &[String]) {
        assert_eq!(cells.len(), self.columns.len(), "a cell for each column");
        let line = format!("| {} |", cells.join(" | "));
        eprintln!("{line}");
        self.lines.push(line);
    }

    pub fn print(&self) {
        if !self.lines.is_empty() {
            let (header, rule) = (self.columns.join(" | "), "---|".repeat(self.columns.len()));
            println!("\n| {header} |\n|{rule}\n{}", self.lines.join("\n"));
        }
    }
}

/// A stage beside its peer, on the same work.
pub struct Comparison {
    pub work: String,
    pub own: Cost,
    pub peer_name: String,
    pub peer: Cost,
    /// What was found to be the same in both answers.
    pub agreement: String,
    pub notes: String,
}

impl Comparison {
    pub const COLUMNS: &[&str] = &[
        "Work",
        "Seconds",
        "Peak",
        "Peer",
        "Its seconds",
        "Its peak",
        "Ratio",
        "The same",
        "Notes",
    ];

    pub fn cells(self) -> [String; 9] {
        let Self { work, own, peer_name, peer, agreement, notes } = self;
        [
            work,
            figure(own.seconds),
            megabytes(own.peak_bytes),
            peer_name,
            figure(peer.seconds),
            megabytes(peer.peak_bytes),
            format!("{}×", figure(peer.seconds / own.seconds)),
            agreement,
            notes,
        ]
    }
}

/// With three digits that matter, or as a whole number.
pub fn figure(value: f64) -> String {
    match value {
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => thousands(value.round() as u64).to_string(),
    }
}

pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", thousands((bytes as f64 / 1e6).round() as u64))
}

//! Prints each check as it ends, and remembers the failures.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};

#[derive(Default)]
pub struct Verdicts {
    checks: usize,
    failures: usize,
}

impl Verdicts {
    /// Runs a group of checks. An error in it is a failure, and does not stop the other groups.
    pub fn run(&mut self, name: &str, checks: impl FnOnce(&mut Self) -> Result<()>) {
        // tch panics where libtorch throws.
        let outcome = catch_unwind(AssertUnwindSafe(|| checks(self)));
        if let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("it panicked"))) {
            self.record(name, Err(error));
        }
    }

    pub fn record(&mut self, name: &str, outcome: Result<String>) {
        self.checks += 1;
        match outcome {
            Ok(figures) => println!("ok      {name}: {figures}"),
            Err(error) => {
                self.failures += 1;
                println!("FAILED  {name}: {error:#}");
            }
        }
    }

    pub fn require(&mut self, name: &str, holds: bool, figures: String) {
        self.record(name, if holds { Ok(figures) } else { Err(anyhow!(figures)) });
    }

    /// NaN fails.
    pub fn at_most(&mut self, name: &str, value: f64, limit: f64) {
        self.require(name, value <= limit, format!("{value:.1e} (at most {limit:.0e})"));
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.failures == 0, "{} of {} checks failed", self.failures, self.checks);
        println!("all {} checks passed", self.checks);
        Ok(())
    }
}

pub fn length(vector: &[f32]) -> f64 {
    vector.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

/// Infinite between vectors of different sizes.
pub fn distance(a: &[f32], b: &[f32]) -> f64 {
    let differences: Vec<f32> = a.iter().zip(b).map(|(a, b)| a - b).collect();
    if a.len() == b.len() { length(&differences) } else { f64::INFINITY }
}

/// The largest error, or NaN if there is one or nothing to compare.
pub fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}

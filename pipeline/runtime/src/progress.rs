//! A bar on a terminal, and a plain line now and then in a log.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::{log, thousands};

const LOG_INTERVAL: Duration = Duration::from_secs(20);

pub struct Progress {
    bar: ProgressBar,
    job: String,
    unit: &'static str,
    /// When the last line was written; `None` on a terminal.
    logged: Option<Mutex<Instant>>,
}

impl Progress {
    pub(crate) fn new(job: &str, total: u64, unit: &'static str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:20} {status} {wide_msg}")
            .expect("the template is valid")
            .with_key("status", move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                out.write_str(&status(state.pos(), state.len(), unit, state.per_sec())).ok();
            });
        let bar = ProgressBar::new(total).with_style(style).with_prefix(job.to_owned());
        let logged = (!std::io::stderr().is_terminal()).then(|| Mutex::new(Instant::now()));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), job: job.to_owned(), unit, logged }
    }

    /// Counts work that an earlier call did, so that it does not inflate the rate.
    pub fn skip(&self, amount: u64) {
        self.bar.inc(amount);
        self.bar.reset_eta();
    }

    pub fn advance(&self, amount: u64) {
        self.bar.inc(amount);
        let Some(Ok(mut logged)) = self.logged.as_ref().map(Mutex::try_lock) else { return };
        if logged.elapsed() >= LOG_INTERVAL {
            *logged = Instant::now();
            let status = status(self.done(), self.bar.length(), self.unit, self.bar.per_sec());
            log!("{}", format!("{}: {status} {}", self.job, self.bar.message()).trim_end());
        }
    }

    pub fn done(&self) -> u64 {
        self.bar.position()
    }

    /// Lets `print` write lines without tearing the bar.
    pub fn above(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    /// Sets what is shown after the numbers.
    pub fn detail(&self, detail: String) {
        self.bar.set_message(detail);
    }
}

fn status(done: u64, total: Option<u64>, unit: &str, rate: f64) -> String {
    let total = total.unwrap_or(done);
    let mut status = format!("{} of {} {unit}", thousands(done), thousands(total));
    if let Ok(left) = Duration::try_from_secs_f64(total.saturating_sub(done) as f64 / rate) {
        let rate =
            if rate < 100.0 { format!("{rate:.2}") } else { thousands(rate as u64).to_string() };
        status += &format!(", {rate}/s, {} left", HumanDuration(left));
    }
    status
}

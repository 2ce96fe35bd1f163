//! Waits for the disk on other threads, so that a stage can start on its next part.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use anyhow::Result;

use super::files::Hidden;

/// With more files under way than this, the disk is what limits the stage, and it waits.
const MOST_FILES: usize = 8;

#[derive(Default)]
pub(super) struct Flusher(Mutex<VecDeque<JoinHandle<Result<()>>>>);

impl Flusher {
    /// An error may be that of an earlier file.
    pub fn reveal(&self, file: Hidden) -> Result<()> {
        let thread = thread::Builder::new().spawn(|| file.reveal())?;
        self.threads().push_back(thread);
        self.wait_until(MOST_FILES)
    }

    /// Returns when all files are on disk, under their names.
    pub fn finish(&self) -> Result<()> {
        self.wait_until(0)
    }

    fn wait_until(&self, files_left: usize) -> Result<()> {
        let (mut threads, mut outcome) = (self.threads(), Ok(()));
        let oldest = threads.len().saturating_sub(files_left);
        for thread in threads.drain(..oldest) {
            outcome = outcome.and(thread.join().unwrap_or_else(|p| std::panic::resume_unwind(p)));
        }
        outcome
    }

    fn threads(&self) -> MutexGuard<'_, VecDeque<JoinHandle<Result<()>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A job that fails leaves its finished parts for the next call.
impl Drop for Flusher {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;
    use std::path::Path;

    use super::*;

    fn hidden(path: &Path) -> Hidden {
        Hidden::write(path, |file| Ok(file.write_all(b"rows")?)).unwrap()
    }

    #[test]
    fn files_get_their_names_even_if_nobody_waits() {
        let (folder, flusher) = (tempfile::tempdir().unwrap(), Flusher::default());
        let paths = Vec::from_iter((0..20).map(|name| folder.path().join(name.to_string())));
        paths.iter().for_each(|path| flusher.reveal(hidden(path)).unwrap());
        drop(flusher);
        assert!(paths.iter().all(|path| fs::read(path).unwrap() == b"rows"));
    }

    #[test]
    fn a_failure_on_another_thread_is_reported() {
        let (folder, flusher) = (tempfile::tempdir().unwrap(), Flusher::default());
        let taken = folder.path().join("taken");
        fs::create_dir(&taken).unwrap();
        flusher.reveal(hidden(&taken)).unwrap();
        assert!(flusher.finish().unwrap_err().to_string().ends_with("taken"));
    }
}

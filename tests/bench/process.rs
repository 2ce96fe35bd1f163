//! Runs a whole process on a fixed set of cores, and measures its time and memory.

use std::io::{self, Read, Seek};
use std::ops::Add;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Context, Result, ensure};

/// Settings for other libraries' sake, which would slow one side.
const UNSET: [&str; 6] = [
    "GOMP_SPINCOUNT",
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "RAYON_NUM_THREADS",
];
const POLL: Duration = Duration::from_millis(20);

/// So many of the cores that this process may use, from the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cores(pub usize);

impl Cores {
    pub fn all() -> Self {
        Self(thread::available_parallelism().map_or(1, usize::from))
    }

    fn set(self) -> Result<libc::cpu_set_t> {
        ensure!(self <= Self::all(), "this needs {self}, and the machine has {}", Self::all());
        // SAFETY: all zeros is the empty set, its size is given, and no index lies outside it.
        unsafe {
            let mut set: libc::cpu_set_t = mem::zeroed();
            let found = libc::sched_getaffinity(0, size_of_val(&set), &mut set);
            ensure!(found == 0, io::Error::last_os_error());
            let allowed = set;
            let cores = (0..libc::CPU_SETSIZE as usize).filter(|&n| libc::CPU_ISSET(n, &allowed));
            cores.skip(self.0).for_each(|core| libc::CPU_CLR(core, &mut set));
            Ok(set)
        }
    }
}

impl std::fmt::Display for Cores {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {}", self.0, if self.0 == 1 { "core" } else { "cores" })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    /// The most resident memory of the process, or of any one of its children.
    pub peak_bytes: u64,
}

/// One after the other.
impl Add for Cost {
    type Output = Self;

    fn add(self, next: Self) -> Self {
        let peak_bytes = self.peak_bytes.max(next.peak_bytes);
        Self { seconds: self.seconds + next.seconds, peak_bytes }
    }
}

/// Runs a command that must succeed, and returns also what it printed.
pub fn measure(command: &mut Command, cores: Cores) -> Result<(Cost, String)> {
    run(command, cores, None).map(|ended| (ended.cost, ended.printed))
}

/// Kills the process once `is_far_enough`, and says whether that came before its end.
pub fn measure_until(
    command: &mut Command,
    cores: Cores,
    is_far_enough: &dyn Fn() -> bool,
) -> Result<(Cost, bool)> {
    run(command, cores, Some(is_far_enough)).map(|ended| (ended.cost, ended.stopped))
}

struct Ended {
    cost: Cost,
    printed: String,
    stopped: bool,
}

fn run(
    command: &mut Command,
    cores: Cores,
    is_far_enough: Option<&dyn Fn() -> bool>,
) -> Result<Ended> {
    let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
    for variable in UNSET {
        command.env_remove(variable);
    }
    let set = cores.set()?;
    // SAFETY: the closure makes one system call, and allocates nothing.
    unsafe {
        command.pre_exec(move || match libc::sched_setaffinity(0, size_of_val(&set), &set) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        });
    }
    // A child's peak starts at what this process holds when it forks, so hold little.
    // SAFETY: this only returns free memory to the system.
    unsafe { libc::malloc_trim(0) };
    // Or the process would share its cores and disk with the writing of earlier ones' files.
    // SAFETY: this takes no arguments, and cannot fail.
    unsafe { libc::sync() };

    let started = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let mut stopped = false;
    let (status, peak_bytes) = loop {
        let blocks = stopped || is_far_enough.is_none();
        if let Some(ended) = wait(child.id(), blocks)? {
            break ended;
        }
        thread::sleep(POLL);
        stopped = is_far_enough.is_some_and(|is_far_enough| is_far_enough());
        if stopped {
            child.kill()?;
        }
    };
    let cost = Cost { seconds: started.elapsed().as_secs_f64(), peak_bytes };
    ensure!(stopped || status.success(), "{command:?}: {status}\n{}", text_of(&mut errors)?);
    Ok(Ended { cost, printed: text_of(&mut output)?, stopped })
}

/// The status and peak memory of a child, once it has ended.
fn wait(child: u32, blocks: bool) -> Result<Option<(ExitStatus, u64)>> {
    let (mut status, options) = (0, if blocks { 0 } else { libc::WNOHANG });
    // SAFETY: all zeros is a valid `rusage`, and both pointers outlive the call.
    let (ended, usage) = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        (libc::wait4(child as libc::pid_t, &mut status, options, &mut usage), usage)
    };
    ensure!(ended >= 0, io::Error::last_os_error());
    Ok((ended > 0).then(|| (ExitStatus::from_raw(status), usage.ru_maxrss as u64 * 1024)))
}

fn text_of(file: &mut std::fs::File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn a_process_sees_only_its_cores() {
        assert_eq!(measure(&mut shell("nproc"), Cores(1)).unwrap().1, "1\n");
    }

    #[test]
    fn the_peak_covers_what_a_process_fills() {
        let fill = "dd if=/dev/zero of=/dev/null bs=400MB count=1";
        let (cost, _) = measure(&mut shell(fill), Cores(1)).unwrap();
        assert!((400_000_000..450_000_000).contains(&cost.peak_bytes), "{}", cost.peak_bytes);
    }

    #[test]
    fn a_failure_is_an_error_unless_the_process_was_stopped() {
        assert!(measure(&mut shell("exit 1"), Cores(1)).is_err());
        assert!(measure_until(&mut shell("exit 1"), Cores(1), &|| false).is_err());
        assert!(measure_until(&mut shell("exec sleep 60"), Cores(1), &|| true).unwrap().1);
    }
}

//! Lines on standard error.

/// Writes a line in one call to the system. `eprintln!` writes each piece of its format by itself,
/// so under `make -j` the lines of two jobs would run into each other.
#[macro_export]
macro_rules! log {
    ($($format:tt)+) => {
        eprint!("{}", format!($($format)+) + "\n")
    };
}

//! Shares the cores between libtorch's threads and rayon's.

use std::sync::Once;

/// Lets a call from this thread use `threads` of libtorch's own (0: as many as it chooses). A call
/// from one of rayon's threads uses none, since those already fill the cores.
pub fn set_threads(threads: i32) {
    static RAYON: Once = Once::new();
    RAYON.call_once(|| {
        let usual = tch::get_num_threads();
        rayon::broadcast(|_| {
            // A thread's first call takes over the process's number, and would undo the next line.
            tch::get_num_threads();
            tch::set_num_threads(1);
        });
        tch::set_num_threads(usual);
    });
    if threads > 0 {
        tch::set_num_threads(threads);
    }
}

//! Shares the cores between libtorch's threads and rayon's.

use std::ffi::{c_char, c_void};
use std::sync::Once;

unsafe extern "C" {
    fn ontobert_on_each_thread(
        work: *const c_void,
        call: unsafe extern "C" fn(*const c_void),
    ) -> *const c_char;
}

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

/// Runs `work` on each of libtorch's threads. Between its calls they spin, so that rayon's would
/// have to fight them for the cores.
pub fn on_each_thread<Work: Fn() + Sync>(work: &Work) {
    unsafe extern "C" fn call<Work: Fn()>(work: *const c_void) {
        // SAFETY: this is the reference that was handed to the binding.
        unsafe { (*work.cast::<Work>())() }
    }
    // SAFETY: threads may share `work`, and the binding waits for them and catches exceptions.
    let failure = unsafe { ontobert_on_each_thread(std::ptr::from_ref(work).cast(), call::<Work>) };
    assert!(failure.is_null(), "libtorch could not start its threads");
}

//! Tunes how libtorch uses the heap on a CPU.

/// Makes malloc keep the memory that libtorch frees. Otherwise each large tensor is a new mapping,
/// and every step pays for the same page faults again.
pub fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `mallopt` takes the allocator's lock, and only changes its thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}

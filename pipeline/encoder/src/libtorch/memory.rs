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

/// oneDNN keeps a kernel for each of the last 1,024 shapes. Packed batches seldom repeat a shape,
/// so those are of no use, and they pin the heap: a long run would grow by gigabytes. One batch
/// needs about 40. Only the environment can set this, and a user's own values are kept.
extern "C" fn limit_kernel_caches() {
    for variable in [c"ONEDNN_PRIMITIVE_CACHE_CAPACITY", c"LRU_CACHE_CAPACITY"] {
        // SAFETY: both are C strings, and before `main` no other thread reads the environment.
        unsafe { libc::setenv(variable.as_ptr(), c"64".as_ptr(), 0) };
    }
}

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = limit_kernel_caches;

//! Settings of libtorch that only the environment can make. A user's own values are kept.

use std::ffi::CStr;

/// Packed batches seldom repeat a shape, so what is built for each shape does not pay.
const SETTINGS: [(&CStr, &CStr); 3] = [
    // oneDNN's kernels for the last 1,024 shapes would pin gigabytes of heap. A batch needs about 40.
    (c"ONEDNN_PRIMITIVE_CACHE_CAPACITY", c"64"),
    (c"LRU_CACHE_CAPACITY", c"64"),
    // From the H100 on, libtorch prefers cuDNN's attention, which plans anew for each shape.
    (c"TORCH_CUDNN_SDPA_DEPRIORITIZED", c"1"),
];

extern "C" fn apply_settings() {
    for (variable, value) in SETTINGS {
        // SAFETY: both are C strings, and before `main` no other thread reads the environment.
        unsafe { libc::setenv(variable.as_ptr(), value.as_ptr(), 0) };
    }
}

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = apply_settings;

//! Loads libtorch's CUDA half at run time, so that one binary serves machines with and without a
//! GPU. The linker drops that library, because no symbol of it is named.

use std::ffi::{CStr, c_int, c_void};
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub struct Gpu {
    pub has_bf16: bool,
}

/// The first visible GPU, or why there is none. Call this before anything else in libtorch, which
/// looks for its CUDA half only once.
pub fn find_gpu() -> Result<Gpu, &'static str> {
    static GPU: LazyLock<Result<Gpu, String>> = LazyLock::new(|| {
        let library = load_library()?;
        if !tch::Cuda::is_available() {
            return Err("libtorch sees no GPU, or the driver is too old for it".to_owned());
        }
        Ok(Gpu { has_bf16: compute_capability(library).is_some_and(|major| major >= 8) })
    });
    GPU.as_ref().copied().map_err(String::as_str)
}

fn load_library() -> Result<*mut c_void, String> {
    // SAFETY: the name is a C string, and the library is never closed. After a failure `dlerror`
    // gives this thread a C string, which is copied at once.
    unsafe {
        let library = libc::dlopen(c"libtorch_cuda.so".as_ptr(), libc::RTLD_LAZY);
        if library.is_null() {
            let cause = CStr::from_ptr(libc::dlerror()).to_string_lossy();
            return Err(format!("libtorch_cuda.so does not load ({cause})"));
        }
        Ok(library)
    }
}

/// The major compute capability of the first GPU, from the CUDA runtime that `library` links.
fn compute_capability(library: *mut c_void) -> Option<c_int> {
    type GetAttribute = unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int;
    const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
    let mut major = 0;
    // SAFETY: `library` is an open handle, and the type is the one in cuda_runtime_api.h.
    let status = unsafe {
        let symbol = libc::dlsym(library, c"cudaDeviceGetAttribute".as_ptr());
        let get_attribute = std::mem::transmute::<*mut c_void, Option<GetAttribute>>(symbol)?;
        get_attribute(&mut major, COMPUTE_CAPABILITY_MAJOR, 0)
    };
    (status == 0).then_some(major)
}

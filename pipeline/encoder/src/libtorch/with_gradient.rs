//! Lets autograd follow a function that is computed here, on the CPU.

use std::ffi::{c_char, c_void};

use tch::Tensor;
use torch_sys::C_tensor;

/// From the gradient of the output, fills in that of the input, which starts as zeros.
type Backward = Box<dyn Fn(&Tensor, &mut Tensor) + Send>;

unsafe extern "C" {
    fn ontobert_with_gradient(
        result: *mut C_tensor,
        input: *const C_tensor,
        output: *const C_tensor,
        backward: *mut c_void,
        call: unsafe extern "C" fn(*mut c_void, *mut C_tensor, *mut C_tensor),
        release: unsafe extern "C" fn(*mut c_void),
    ) -> *const c_char;
}

/// The `output` that was computed from `input` outside autograd, as a result inside it.
pub fn with_gradient(
    input: &Tensor,
    output: &Tensor,
    backward: impl Fn(&Tensor, &mut Tensor) + Send + 'static,
) -> Tensor {
    let backward: *mut Backward = Box::into_raw(Box::new(Box::new(backward)));
    let mut result = Tensor::new();
    // SAFETY: the tensors outlive the call, and the binding catches exceptions. It owns `backward`
    // from here on, and hands it to `release` once, after the last `call`.
    let failure = unsafe {
        let (input, output) = (input.as_ptr(), output.as_ptr());
        ontobert_with_gradient(result.as_mut_ptr(), input, output, backward.cast(), call, release)
    };
    assert!(failure.is_null(), "autograd refused a function");
    result
}

unsafe extern "C" fn call(
    backward: *mut c_void,
    of_output: *mut C_tensor,
    of_input: *mut C_tensor,
) {
    // SAFETY: this is the box that `with_gradient` made, and both tensors outlive the call.
    unsafe {
        let backward = &*backward.cast::<Backward>();
        backward(&Tensor::clone_from_ptr(of_output), &mut Tensor::clone_from_ptr(of_input));
    }
}

unsafe extern "C" fn release(backward: *mut c_void) {
    // SAFETY: as above, and nothing uses it after this.
    drop(unsafe { Box::from_raw(backward.cast::<Backward>()) });
}

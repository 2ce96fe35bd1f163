// The functions of libtorch that tch lacks. The Rust files beside this one explain the arguments.

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_fused_adamw.h>

#include <string>

// Returns null, or a message that lives until this thread's next call.
template <typename Work> static const char *failure_of(Work work) {
  static thread_local std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception &error) {
    message = error.what();
    return message.c_str();
  }
}

extern "C" const char *ontobert_fused_adamw(const at::Tensor *weights, const at::Tensor *gradient,
                                            const at::Tensor *mean, const at::Tensor *variance,
                                            const at::Tensor *step, const at::Tensor *divisor,
                                            const at::Tensor *skip, double learning_rate,
                                            double beta1, double beta2, double weight_decay,
                                            double epsilon) {
  return failure_of([&] {
    at::_fused_adamw_(*weights, *gradient, *mean, *variance, {}, *step, learning_rate, beta1, beta2,
                      weight_decay, epsilon, /*amsgrad=*/false, /*maximize=*/false, *divisor, *skip);
  });
}

extern "C" const char *ontobert_fused_linear(at::Tensor *output, const at::Tensor *input,
                                             const at::Tensor *weight, const at::Tensor *bias,
                                             const char *activation, const char *algorithm) {
  return failure_of([&] {
    static const auto linear =
        c10::Dispatcher::singleton().findSchemaOrThrow("mkldnn::_linear_pointwise", "");
    const c10::List<std::optional<at::Scalar>> no_scalars;
    torch::jit::Stack stack{*input, *weight, *bias, activation, no_scalars, algorithm};
    linear.callBoxed(stack);
    *output = stack[0].toTensor();
  });
}

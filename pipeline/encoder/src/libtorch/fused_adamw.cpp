// tch has no binding to libtorch's fused AdamW. See fused_adamw.rs for the arguments.

#include <ATen/core/Tensor.h>
#include <ATen/ops/_fused_adamw.h>

#include <string>

// Returns null, or a message that lives until this thread's next call.
extern "C" const char *ontobert_fused_adamw(const at::Tensor *weights, const at::Tensor *gradient,
                                            const at::Tensor *mean, const at::Tensor *variance,
                                            const at::Tensor *step, const at::Tensor *divisor,
                                            const at::Tensor *skip, double learning_rate,
                                            double beta1, double beta2, double weight_decay,
                                            double epsilon) {
  static thread_local std::string message;
  try {
    at::_fused_adamw_(*weights, *gradient, *mean, *variance, {}, *step, learning_rate, beta1, beta2,
                      weight_decay, epsilon, /*amsgrad=*/false, /*maximize=*/false, *divisor, *skip);
    return nullptr;
  } catch (const std::exception &error) {
    message = error.what();
    return message.c_str();
  }
}

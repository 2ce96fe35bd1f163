// The functions of libtorch that tch lacks. The Rust files beside this one explain the arguments.

#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_fused_adamw.h>
#include <torch/csrc/autograd/custom_function.h>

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

// `at::parallel_for` is a template, and would need OpenMP here. An iterator calls it inside libtorch.
extern "C" const char *ontobert_on_each_thread(const void *work, void (*call)(const void *)) {
  return failure_of([&] {
    const auto one_for_each = at::empty({at::get_num_threads()}, at::kByte);
    auto iterator = at::TensorIterator::borrowing_nullary_op(one_for_each);
    iterator.for_each([&](char **, const int64_t *, int64_t, int64_t) { call(work); }, 1);
  });
}

namespace {

// An output that was computed in Rust, and the closure for its gradient.
struct Computed : torch::CustomClassHolder {
  at::Tensor output;
  std::vector<int64_t> input_shape;
  std::shared_ptr<void> backward;
  void (*call)(void *, at::Tensor *, at::Tensor *);
};

struct WithGradient : torch::autograd::Function<WithGradient> {
  using Context = torch::autograd::AutogradContext;
  using Tensors = torch::autograd::variable_list;

  static at::Tensor forward(Context *context, const at::Tensor &, c10::intrusive_ptr<Computed> own) {
    context->saved_data["own"] = c10::IValue::make_capsule(own);
    return std::exchange(own->output, {}).detach();
  }

  static Tensors backward(Context *context, Tensors of_outputs) {
    const auto capsule = context->saved_data["own"].toCapsule();
    const auto &own = static_cast<const Computed &>(*capsule);
    auto of_output = of_outputs[0].contiguous();
    auto of_input = of_output.new_zeros(own.input_shape);
    own.call(own.backward.get(), &of_output, &of_input);
    return {of_input, {}};
  }
};

} // namespace

extern "C" const char *ontobert_with_gradient(at::Tensor *result, const at::Tensor *input,
                                              const at::Tensor *output, void *backward,
                                              void (*call)(void *, at::Tensor *, at::Tensor *),
                                              void (*release)(void *)) {
  return failure_of([&] {
    const auto own = c10::make_intrusive<Computed>();
    own->backward = std::shared_ptr<void>(backward, release);
    own->call = call;
    own->output = *output;
    own->input_shape = input->sizes().vec();
    *result = WithGradient::apply(*input, own);
  });
}

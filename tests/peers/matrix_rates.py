"""The best rate that PyTorch's libraries and NumPy's reach on a large matrix product.

Usage: matrix_rates.py
"""

import time
from collections.abc import Callable

import torch
from frame import figures, run

SIDE = 2048
SECONDS_EACH = 0.7


def best_rate(*products: Callable[[], object]) -> float:
    fastest = float("inf")
    for product in products:
        product()
        deadline = time.perf_counter() + SECONDS_EACH
        while (start := time.perf_counter()) < deadline:
            product()
            fastest = min(fastest, time.perf_counter() - start)
    return 2 * SIDE**3 / fastest


def by_onednn(rows: torch.Tensor, weights: torch.Tensor) -> Callable[[], object]:
    packed = torch.ops.mkldnn._reorder_linear_weight(weights, SIDE)
    return lambda: torch.ops.mkldnn._linear_pointwise(rows, packed, None, "none", [], "")


def by_onednn_int8(rows: torch.Tensor, weights: torch.Tensor) -> Callable[[], object]:
    packed = torch.ops.onednn.qlinear_prepack(weights, [SIDE, SIDE])
    unsigned, scale, zero = rows.to(torch.uint8), torch.ones(1), torch.zeros(1, dtype=torch.int64)
    return lambda: torch.ops.onednn.qlinear_pointwise(
        unsigned, 1.0, 0, packed, scale, zero, None, 1.0, 0, torch.float32, "none", [], ""
    )


def main() -> None:
    a, b = torch.randn(2, SIDE, SIDE)
    figures["f32"] = best_rate(lambda: a @ b, by_onednn(a, b), lambda: a.numpy() @ b.numpy())
    c, d = a.bfloat16(), b.bfloat16()
    has_bf16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    figures["bf16"] = best_rate(lambda: c @ d, by_onednn(c, d)) if has_bf16 else figures["f32"]
    e, f = torch.randint(0, 128, (2, SIDE, SIDE), dtype=torch.int8)
    figures["int8"] = best_rate(lambda: torch._int_mm(e, f), by_onednn_int8(e, f))


if __name__ == "__main__":
    run(main)

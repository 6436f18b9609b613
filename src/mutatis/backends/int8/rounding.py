"""Rows of floats to int8 in one compiled pass. In torch it takes ten, and longer than the product.

A few inputs are a hundred times the rest, and would leave those no precision. So each is first
scaled towards the others, as in SmoothQuant, and then spread over 64 by a Hadamard rotation, as in
QuaRot. Weights get the inverse scales and the same rotation, so that the product is unchanged.
"""

from contextlib import suppress
from typing import Any

import numpy as np
import torch
from numba import njit

BLOCK = 64
ZERO = 128  # oneDNN is slow on signed inputs


def round_rows(rows: torch.Tensor, factors: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows (bf16 or fp32) times `factors`, rotated, as uint8 around ZERO; and their scales."""
    bits = rows.contiguous().view(torch.uint16 if rows.itemsize == 2 else torch.uint32).numpy()
    rounded = np.empty(bits.shape, np.uint8)
    scales = np.empty((*bits.shape[:-1], 1), bits.dtype)
    flat = -1, bits.shape[-1]
    _round(bits.reshape(flat), factors, rounded.reshape(flat), scales.reshape(-1))
    return torch.from_numpy(rounded), torch.from_numpy(scales).view(rows.dtype)


@njit(inline="always")
def _mix(values: Any, mixed: Any) -> None:
    """Twice a rotation of every four values. Three in a row mix 64."""
    quarter = len(values) // 4
    first, second = values[:quarter], values[quarter:]
    third, fourth = values[2 * quarter :], values[3 * quarter :]
    for i in range(quarter):
        a, b = first[i] + second[i], first[i] - second[i]
        c, d = third[i] + fourth[i], third[i] - fourth[i]
        mixed[4 * i], mixed[4 * i + 1] = a + c, b + d
        mixed[4 * i + 2], mixed[4 * i + 3] = a - c, b - d


@njit(nogil=True, error_model="numpy")
def _round(bits: Any, factors: Any, rounded: Any, scales: Any) -> None:
    # numpy has no bf16, whose bits are the upper half of an fp32.
    shift, width = 32 - 8 * bits.itemsize, bits.shape[1]
    one, other = np.empty(width, np.float32), np.empty(width, np.float32)
    magnitudes = other.view(np.int32)
    for row in range(len(bits)):
        given, result = bits[row], rounded[row]
        for i in range(width):
            one[i] = np.uint32(given[i] << shift).view(np.float32) * factors[i]
        _mix(one, other)
        _mix(other, one)
        _mix(one, other)
        # Without their sign, floats order as integers do, whose maximum is vectorized.
        largest = np.int32(1 << 28)
        for i in range(width):
            largest = max(largest, np.int32(magnitudes[i] & 0x7FFFFFFF))
        # 126, not 127: a scale in bf16 is rounded down. 8 is what the mixing added.
        scales[row] = np.float32(np.int32(largest).view(np.float32) / 1008).view(np.uint32) >> shift
        step = np.float32(0.125) / np.uint32(scales[row] << shift).view(np.float32)
        for i in range(width):
            result[i] = np.int32(other[i] * step + np.float32(ZERO + 0.5))


with suppress(RuntimeError):  # with no folder to write to, each run compiles it anew
    _round.enable_caching()

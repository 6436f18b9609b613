"""Linear layers that are faster or smaller on a CPU than plain ones."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import torch
from torch import nn

# Shows each layer which of its inputs run large. That hardly depends on the text.
CALIBRATION = (
    "German: Die Datei „Bericht 2024.pdf“ kann nicht geöffnet werden: %s\n"
    'English: The file "Report 2024.pdf" cannot be opened: %s\n\n'
    "French: Le conseil a adopté la décision (article 12, paragraphe 3).\n"
    "Chinese: 理事会通过了该决定。\n\n"
    "Please translate the following text, and keep every <b>tag</b> as it is."
)
BLOCK = 64  # inputs that are mixed with each other
ROWS = 256  # of a matrix that are in fp32 at one time


def widen(model: Any) -> None:
    """Computes in fp32 while the matrices stay in 16 bits, where fp32 would double their size."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.forward = partial(_widened_product, module.weight, module.bias)  # type: ignore[method-assign]
        else:
            for name, parameter in list(module.named_parameters(recurse=False)):
                setattr(module, name, nn.Parameter(parameter.float()))


def _widened_product(
    weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor
) -> torch.Tensor:
    outputs = torch.cat([inputs @ rows.float().T for rows in torch.split(weight, ROWS)], -1)
    return outputs if bias is None else outputs.add_(bias)


def quantize(model: Any, calibration: list[int]) -> None:
    """int8 weights with a scale for each output, and int8 inputs with a scale for each token."""
    quantizers = _calibrate(model, calibration)
    for parent, name, linear in _linears(model):
        if (quantizer := quantizers.pop(linear, None)) is not None:
            setattr(parent, name, _Int8Linear(linear, quantizer))


def _linears(model: nn.Module) -> Iterator[tuple[nn.Module, str, nn.Linear]]:
    """Holds no layer but the current one, so that each is freed as it is replaced."""
    for parent in [module for module in model.modules() if type(module) is not nn.Linear]:
        for name in [name for name, child in parent.named_children() if type(child) is nn.Linear]:
            yield parent, name, getattr(parent, name)


class _Quantizer:
    """Rounds an input to 8 bits, once for all the layers that read it.

    A few inputs are a hundred times the rest, and would leave those no precision. So each is first
    scaled towards the others, as in SmoothQuant, and then spread over its block by a Hadamard
    rotation, as in QuaRot. The weights undo both.
    """

    def __init__(self, sample: torch.Tensor) -> None:
        typical = nn.functional.normalize(sample.float(), dim=-1).flatten(0, -2).norm(dim=0)
        self._smoothing = (typical + typical.mean() / 10).rsqrt().to(sample.dtype)
        self._rotation = _hadamard().to(sample.dtype)
        self.readers = 0
        self._unread = 0
        self._last: tuple[torch.Tensor, torch.Tensor, torch.Tensor] | None = None

    def undo(self, weight: torch.Tensor) -> torch.Tensor:
        return (weight.float().div(self._smoothing).view(-1, BLOCK) @ _hadamard()).view_as(weight)

    def __call__(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Bytes that stand for -127 to 127 as 1 to 255, and each token's scale."""
        if self._last is None or self._last[0] is not inputs:
            mixed = ((inputs * self._smoothing).view(-1, BLOCK) @ self._rotation).view_as(inputs)
            scales = _largest(mixed).div_(126).clamp_min_(1e-20)
            # Casting to int8 is several times faster than to uint8, which oneDNN wants.
            signed = mixed.float().mul_(1 / scales.float()).round_().to(torch.int8)
            self._last = inputs, signed.view(torch.uint8).bitwise_xor_(128), scales
            self._unread = self.readers
        _, quantized, scales = self._last
        self._unread -= 1
        if not self._unread:
            self._last = None
        return quantized, scales


def _largest(values: torch.Tensor) -> torch.Tensor:
    """Each row's largest magnitude. Unsigned floats order as integers, which are faster."""
    integers = torch.int16 if values.itemsize == 2 else torch.int32
    magnitudes = values.view(integers) & torch.iinfo(integers).max
    return magnitudes.amax(-1, keepdim=True).view(values.dtype)


class _Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, quantizer: _Quantizer) -> None:
        super().__init__()
        self._quantizer = quantizer
        self._bias = linear.bias
        rounded, scales = [], []
        for rows in torch.split(linear.weight.detach(), ROWS):
            weight = quantizer.undo(rows)
            scales.append(weight.abs().amax(1).div_(127).clamp_min_(1e-20))
            rounded.append(weight.div_(scales[-1][:, None]).round_().to(torch.int8))
        self._weight = torch.ops.onednn.qlinear_prepack(torch.cat(rounded), None)
        self._scales = torch.cat(scales)
        self._zeros = torch.zeros(len(self._scales), dtype=torch.long)

    def forward(self, inputs: torch.Tensor) -> Any:
        quantized, scales = self._quantizer(inputs)
        outputs = torch.ops.onednn.qlinear_pointwise.default(
            quantized, 1.0, 128, self._weight, self._scales, self._zeros, None,
            1.0, 0, inputs.dtype, "none", [], "",
        ).mul_(scales)  # fmt: skip
        return outputs if self._bias is None else outputs.add_(self._bias)


def _calibrate(model: Any, tokens: list[int]) -> dict[nn.Module, _Quantizer]:
    quantizers: dict[nn.Module, _Quantizer] = {}
    last: tuple[torch.Tensor, _Quantizer] | None = None

    def observe(linear: nn.Module, arguments: tuple[torch.Tensor, ...]) -> None:
        nonlocal last
        if last is None or last[0] is not arguments[0]:
            last = arguments[0], _Quantizer(arguments[0])
        quantizers[linear] = last[1]
        last[1].readers += 1

    hooks = [
        linear.register_forward_pre_hook(observe)
        for _, _, linear in _linears(model)
        if linear.in_features % BLOCK == 0
    ]
    with torch.no_grad():
        model(torch.tensor([tokens]), use_cache=False)
    for hook in hooks:
        hook.remove()
    return quantizers


@cache
def _hadamard() -> torch.Tensor:
    """An orthonormal [BLOCK, BLOCK] matrix whose entries are all of one size."""
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix.div(BLOCK**0.5)

"""Linear layers that are faster or smaller on a CPU than plain ones."""

import threading
from collections.abc import Sequence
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
        if isinstance(module, nn.Linear):
            product = partial(_widened_product, module.weight, module.bias)
            module.forward = product  # type: ignore[method-assign]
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
    for smoothing, names in _calibrate(model, calibration):
        product = _Int8Product([model.get_submodule(name).weight for name in names], smoothing)
        for index, name in enumerate(names):
            model.set_submodule(name, _Int8Linear(product, index, model.get_submodule(name).bias))


def _calibrate(model: Any, tokens: list[int]) -> list[tuple[torch.Tensor, list[str]]]:
    """For each input, the factors that even it out and the layers that read it."""
    groups: list[tuple[torch.Tensor, list[str]]] = []
    last = None

    def observe(name: str, _: nn.Module, arguments: tuple[torch.Tensor]) -> None:
        nonlocal last
        if last is not arguments[0]:
            last = arguments[0]
            typical = nn.functional.normalize(last.float(), dim=-1).flatten(0, -2).norm(dim=0)
            groups.append(((typical + typical.mean() / 10).rsqrt().to(last.dtype), []))
        groups[-1][1].append(name)

    hooks = [
        module.register_forward_pre_hook(partial(observe, name))
        for name, module in model.named_modules()
        if type(module) is nn.Linear and module.in_features % BLOCK == 0
    ]
    with torch.no_grad():
        model(torch.tensor([tokens]), use_cache=False)
    for hook in hooks:
        hook.remove()
    return groups


class _LastProduct(threading.local):
    """The outputs that their layers have yet to fetch. Batches may run side by side."""

    def __init__(self) -> None:
        self.inputs: torch.Tensor | None = None
        self.unread: dict[int, torch.Tensor] = {}


class _Int8Product:
    """The layers that read one input, such as query, key and value, as one oneDNN product.

    A few inputs are a hundred times the rest, and would leave those no precision. So each is first
    scaled towards the others, as in SmoothQuant, and then spread over its block by a Hadamard
    rotation, as in QuaRot. The weights undo both.
    """

    def __init__(self, weights: Sequence[torch.Tensor], smoothing: torch.Tensor) -> None:
        self._smoothing = smoothing
        self._sizes = [len(weight) for weight in weights]
        # Filled in place: thousands of small pieces would leave the heap twice the size.
        rounded = torch.empty(sum(self._sizes), len(smoothing), dtype=torch.int8)
        self._scales = torch.empty(len(rounded))
        start = 0
        for rows in (rows for weight in weights for rows in torch.split(weight.detach(), ROWS)):
            place = slice(start, start + len(rows))
            rounded[place], self._scales[place, None] = _round(_rotate(rows / smoothing.float()))
            start = place.stop
        self._weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._zeros = torch.zeros(len(self._scales), dtype=torch.long)
        self._last = _LastProduct()

    def output(self, index: int, inputs: torch.Tensor) -> torch.Tensor:
        last = self._last
        if inputs is not last.inputs or index not in last.unread:
            last.unread = dict(enumerate(self._multiply(inputs).split_with_sizes(self._sizes, -1)))
        output = last.unread.pop(index)
        last.inputs = inputs if last.unread else None
        return output

    def _multiply(self, inputs: torch.Tensor) -> Any:
        integers, scales = _round(_rotate(inputs * self._smoothing))
        unsigned = integers.view(torch.uint8).bitwise_xor_(128)  # oneDNN is slow on signed inputs
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, 128, self._weight, self._scales, self._zeros, None,
            1.0, 0, inputs.dtype, "none", [], "",
        ).mul_(scales)  # fmt: skip


class _Int8Linear(nn.Module):
    def __init__(self, product: _Int8Product, index: int, bias: torch.Tensor | None) -> None:
        super().__init__()
        self._output = partial(product.output, index)
        self._bias = bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self._output(inputs)
        return outputs if self._bias is None else outputs + self._bias.to(outputs.dtype)


def _round(values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The values as int8, and each row's scale."""
    # Without their sign, floats order as integers do, whose maximum is three times faster.
    bits = torch.int16 if values.itemsize == 2 else torch.int32
    largest = (values.view(bits) & torch.iinfo(bits).max).amax(-1, keepdim=True).view(values.dtype)
    scales = largest.div_(126).clamp_min_(1e-20)  # not 127: a scale in bf16 may be rounded down
    return values.float().div_(scales.float()).round_().to(torch.int8), scales


def _rotate(values: torch.Tensor) -> torch.Tensor:
    return (values.reshape(-1, BLOCK) @ _hadamard(values.dtype)).view(values.shape)


@cache
def _hadamard(dtype: torch.dtype) -> torch.Tensor:
    """An orthonormal [BLOCK, BLOCK] matrix whose entries are all of one size."""
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix.div(BLOCK**0.5).to(dtype)

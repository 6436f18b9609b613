"""Replacing a model's linear layers with int8 products."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import nn

from mutatis.backends.int8.rounding import BLOCK, ZERO, round_rows

# Shows each layer which of its inputs run large. That hardly depends on the text.
CALIBRATION = (
    "German: Die Datei „Bericht 2024.pdf“ kann nicht geöffnet werden: %s\n"
    'English: The file "Report 2024.pdf" cannot be opened: %s\n\n'
    "French: Le conseil a adopté la décision (article 12, paragraphe 3).\n"
    "Chinese: 理事会通过了该决定。\n\n"
    "Please translate the following text, and keep every <b>tag</b> as it is."
)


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
            groups.append(((typical + typical.mean() / 10).rsqrt(), []))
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
    """The layers that read one input, such as query, key and value, as one oneDNN product."""

    def __init__(self, weights: Sequence[torch.Tensor], smoothing: torch.Tensor) -> None:
        self._smoothing = smoothing.numpy()
        self._sizes = [len(weight) for weight in weights]
        parts = [round_rows(weight.detach(), 1 / self._smoothing) for weight in weights]
        unsigned, scales = map(torch.cat, zip(*parts, strict=True))
        rounded = unsigned.bitwise_xor_(ZERO).view(torch.int8)
        self._scales = scales.float().flatten()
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

    def _multiply(self, inputs: torch.Tensor) -> torch.Tensor:
        unsigned, scales = round_rows(inputs, self._smoothing)
        product: torch.Tensor = torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, ZERO, self._weight, self._scales, self._zeros, None,
            1.0, 0, inputs.dtype, "none", [], "",
        )  # fmt: skip
        return product.mul_(scales)


class _Int8Linear(nn.Module):
    def __init__(self, product: _Int8Product, index: int, bias: torch.Tensor | None) -> None:
        super().__init__()
        self._output = partial(product.output, index)
        self._bias = bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self._output(inputs)
        return outputs if self._bias is None else outputs + self._bias.to(outputs.dtype)

"""Computing in fp32 while the matrices stay in 16 bits, where fp32 would double their size."""

from functools import partial
from typing import Any

import torch
from torch import nn

ROWS = 256  # of a matrix that are in fp32 at one time


def widen(model: Any) -> None:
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

"""Low-rank adaptation (LoRA, Hu et al. 2021): a frozen matrix W learns to act as W + up @ down.

No gradient or optimiser state is kept for W, so a step takes less time and memory, and what the
ranks exchange and the checkpoints hold is a few percent of the encoder.
"""

from collections.abc import Iterator

import torch
from torch import nn
from torch.nn.functional import linear

RANK = 32
FROZEN_SHARE = 0.25
"""Of the layers, from the bottom. No gradient needs to flow through them."""


class Adapted(nn.Module):
    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        bound = frozen.in_features**-0.5
        self.down = nn.Parameter(torch.empty(RANK, frozen.in_features).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if torch.is_autocast_enabled(values.device.type):  # once, not for each product
            values = values.to(self.frozen.weight.dtype)
        return self.frozen(values) + linear(linear(values, self.down), self.up)


def add_adapters(network: nn.Module, layers: int) -> dict[str, Adapted]:
    """Adapt each linear map of the upper layers. Returns the adapters by their maps' names."""
    adapters = {name: Adapted(frozen) for name, frozen in _upper_maps(network, layers)}
    for name, adapter in adapters.items():
        network.set_submodule(name, adapter)
    return adapters


@torch.no_grad()
def merge_adapters(adapters: dict[str, Adapted], network: nn.Module) -> None:
    """Add what was learnt to a fresh copy of the pretrained network."""
    for name, adapter in adapters.items():
        network.get_parameter(f"{name}.weight").add_((adapter.up @ adapter.down).cpu())


def _upper_maps(network: nn.Module, layers: int) -> Iterator[tuple[str, nn.Linear]]:
    for name, module in network.named_modules():
        # Such as encoder.layer.7.output.dense. A map outside the layers has no number.
        numbers = [int(part) for part in name.split(".") if part.isdigit()]
        if isinstance(module, nn.Linear) and numbers and numbers[0] >= int(FROZEN_SHARE * layers):
            yield name, module

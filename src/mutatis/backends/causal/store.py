"""Keys and values of all sequences, one slot a token. Prompts that begin alike share slots."""

from dataclasses import dataclass, field

import torch


@dataclass(eq=False, slots=True)
class Prefix:
    """A node of the prompts' trie. It lives as long as it has children or holders."""

    token: int
    slot: int
    parent: "Prefix | None"
    holders: int = 0
    children: dict[int, "Prefix"] = field(default_factory=dict)


class Store:
    def __init__(self, capacity: int, dtype: torch.dtype) -> None:
        self.capacity = capacity
        self.dtype = dtype
        self.root = Prefix(-1, -1, None)
        # Freed slots are taken first, so the system never has to back the rest with memory.
        self._free = list(reversed(range(capacity)))
        self._layers: dict[int, torch.Tensor] = {}

    @property
    def room(self) -> int:
        return len(self._free)

    def take(self) -> int:
        return self._free.pop()

    def free(self, slots: list[int]) -> None:
        self._free += reversed(slots)

    def grow(self, prefix: Prefix, token: int) -> Prefix:
        child = prefix.children[token] = Prefix(token, self.take(), prefix)
        return child

    def drop(self, prefix: Prefix) -> None:
        """Ends one hold, and frees the slots that no other prompt needs."""
        prefix.holders -= 1
        while prefix.parent is not None and not prefix.holders and not prefix.children:
            self._free.append(prefix.slot)
            del prefix.parent.children[prefix.token]
            prefix = prefix.parent

    def write(
        self, layer: int, slots: torch.Tensor, key: torch.Tensor, value: torch.Tensor
    ) -> torch.Tensor:
        """Stores [heads, tokens, width] of each. Returns the layer: [2, heads, capacity, width]."""
        if layer not in self._layers:
            heads, _, width = key.shape
            self._layers[layer] = key.new_empty(2, heads, self.capacity, width, dtype=self.dtype)
        stored = self._layers[layer]
        return stored.index_copy_(2, slots, torch.stack((key, value)).to(self.dtype))

"""What a run needs to go on after an interruption, as safetensors with JSON in the header."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from mutatis.errors import InputError
from mutatis.training.folder import FORMAT, LATEST

Weights = Mapping[str, torch.Tensor]


@dataclass
class State:
    """How far a run is."""

    place: tuple[int, int] = (0, 0)
    progress: float = 0.0  # of the learning-rate schedule, 0 to 1
    epochs: float = 0.0
    steps: int = 0
    samples: int = 0
    tokens: int = 0
    seconds: float = 0.0
    scoring_seconds: float = 0.0
    scores: list[tuple[float, float]] = field(default_factory=list)  # progress and score


class Checkpoint:
    """Holds only the weights that are trained; the others come from the base model again."""

    def __init__(self, folder: Path, weights: Weights, optimizer: torch.optim.Optimizer) -> None:
        self._latest, self._best = folder / LATEST, folder / "best.safetensors"
        self._weights, self._optimizer = weights, optimizer

    def save(self, state: State) -> None:
        moments = {
            f"optimizer/{index}/{name}": tensor
            for index, entry in self._optimizer.state_dict()["state"].items()
            for name, tensor in entry.items()
        }
        _write(self._latest, {**self._weights, **moments}, asdict(state))

    def resume(self) -> State | None:
        if not self._latest.exists():
            return None
        moments, header = self._load(self._latest)
        entries: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, tensor in moments.items():
            _, index, name = key.split("/")
            entries[int(index)][name] = tensor
        self._optimizer.load_state_dict({**self._optimizer.state_dict(), "state": entries})
        state = State(**json.loads(header["state"]))
        state.place = state.place[0], state.place[1]
        return state

    def save_best(self) -> None:
        _write(self._best, self._weights, None)

    def load_best(self) -> None:
        self._load(self._best)

    def _load(self, path: Path) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
        """Puts the weights into the model; returns the other tensors and the header."""
        try:
            with safe_open(path, "pt") as file, torch.no_grad():
                for name, weight in self._weights.items():
                    weight.copy_(file.get_tensor(name))
                others = set(file.keys()) - set(self._weights)
                return {key: file.get_tensor(key).clone() for key in others}, file.metadata()
        except (SafetensorError, OSError) as error:
            raise InputError(
                f"{path}: it cannot be read ({error}); delete {path.parent} to start again"
            ) from error


def _write(path: Path, tensors: Weights, state: object) -> None:
    partial = path.with_suffix(".partial")
    header = {"format": str(FORMAT), "state": json.dumps(state)}
    try:
        save_file({key: tensor.detach() for key, tensor in tensors.items()}, partial, header)
        partial.replace(path)
    except SafetensorError as error:
        raise InputError(f"{path}: cannot be written: {error}") from error
    finally:
        partial.unlink(missing_ok=True)

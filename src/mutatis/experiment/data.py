"""A data set's segments and memories. Every system gets the same ones."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from random import Random

from mutatis.atomic import write_atomically
from mutatis.errors import InputError
from mutatis.experiment.config import DataSet
from mutatis.experiment.records import digest, file_name, stamp
from mutatis.experiment.steps import Steps
from mutatis.formats.pairs import memory_files, read_pairs
from mutatis.formats.tmx import write_tmx
from mutatis.languages import normalize
from mutatis.memory import Memory
from mutatis.types import Pair


class Data:
    def __init__(self, config: DataSet, steps: Steps, seed: int, output: Path) -> None:
        self.name, self._seed = config.name, seed
        self.source, self.target = normalize(config.source), normalize(config.target)
        self.folder = output / "runs" / file_name(config.name)
        self.memory_paths = [steps.path(path) for path in config.memory]
        self._memories: dict[int | None, Memory] = {}
        self._memory_files = [
            file
            for path in self.memory_paths
            for file in memory_files(path, self.source, self.target)
        ]
        whole = self._read(steps.path(config.test))
        self.test_size = len(whole)
        self.is_sample = (config.sample or len(whole)) < len(whole[: config.first])
        test = self._drawn(whole[: config.first], config.sample)
        self.sources = [pair.source for pair in test]
        self.references = [pair.target for pair in test]
        dev = self._read(steps.path(config.dev)) if config.dev else []
        self.dev = self._drawn(dev, config.dev_sample)

    def _read(self, path: Path) -> list[Pair]:
        if pairs := list(read_pairs(path, self.source, self.target)):
            return pairs
        raise InputError(f"{path}: holds no reviewed pair from {self.source} to {self.target}")

    def _drawn(self, pairs: Sequence[Pair], size: int | None) -> list[Pair]:
        """In their first order. A smaller draw is a part of every larger one."""
        places = list(range(len(pairs)))
        Random(self._seed).shuffle(places)
        return [pairs[place] for place in sorted(places[:size])]

    def memory(self, size: int | None) -> Memory:
        if None not in self._memories:
            self._memories[None] = Memory.open(self.memory_paths, self.source, self.target)
        whole = self._memories[None]
        if size is None or size == len(whole):
            return whole
        if size > len(whole):
            raise InputError(f"{self.name}: memory-size is {size:,}, of only {len(whole):,} pairs")
        if size not in self._memories:
            pairs = self._drawn(list(whole), size)
            self._memories[size] = Memory.from_pairs(pairs, self.source, self.target)
        return self._memories[size]

    @cached_property
    def fingerprint(self) -> str:
        stamps = [stamp(file) for file in self._memory_files]
        return digest(self.source, self.target, self.sources, self.references, stamps, self._seed)

    def write_lines(self, name: str, texts: Sequence[str]) -> Path:
        """A segment a line, as `evaluate` and the oracle read them."""
        lines = "".join(" ".join(text.splitlines()) + "\n" for text in texts)
        write_atomically(path := self.folder / f"{name}.txt", lines.encode())
        return path

    def write_dev(self) -> Path:
        path = self.folder / "dev.tmx"
        write_atomically(path, write_tmx(self.dev, self.source, self.target))
        return path

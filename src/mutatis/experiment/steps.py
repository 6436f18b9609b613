"""The training steps, and the paths that `{data}` and `{STEP}` stand for."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from mutatis.errors import InputError, ModelError
from mutatis.evaluation.energy import COUNTRY_VARIABLE, Cost
from mutatis.experiment.config import PLACEHOLDER, Config, steps_named
from mutatis.experiment.records import digest, stamp
from mutatis.training.folder import RECORD


class Steps:
    """Relative paths start at `home`, the configuration's folder."""

    def __init__(
        self, config: Config, home: Path, data: Path, output: Path, trained: Mapping[str, Path]
    ) -> None:
        self.home, self._data, self._output = home, data, output
        self._country = config.country
        self._steps = {step.name: step for step in config.training}
        if unknown := sorted(trained.keys() - self._steps.keys()):
            raise InputError(f"--trained: the experiment has no training step '{unknown[0]}'")
        self._finished = {s.name: self.path(s.folder) for s in config.training if s.folder}
        self._finished |= {name: path.resolve() for name, path in trained.items()}
        self._outputs: dict[str, Path] = {}
        for name, path in self._finished.items():
            if not path.exists():
                raise InputError(f"{path}: no such folder, for the training step '{name}'")

    def expand(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: str(self._stands_for(found[1])), text)

    def path(self, text: str) -> Path:
        return self.home / Path(self.expand(text)).expanduser()

    def _stands_for(self, name: str) -> Path:
        if name == "data":
            return self._data
        if name not in self._steps:
            raise InputError(f"{{{name}}} is neither {{data}} nor a training step")
        if name in self._finished:
            return self._finished[name]
        if name not in self._outputs:
            # Other options or inputs get another folder, so nothing stale is resumed or used.
            step = self._steps[name]
            values = [word.rpartition("=")[2] or word for word in self._words(name)[1:] if word]
            inputs = [stamp(self.path(value)) for value in values]
            mark = digest(step.run, inputs, stamp(self.home / "mutatis.toml"))[:8]
            self._outputs[name] = self._output / f"{name}-{mark}"
        return self._outputs[name]

    def _words(self, name: str) -> list[str]:
        try:
            return shlex.split(self._steps[name].run or "")
        except ValueError as error:
            raise InputError(f"training step '{name}': {error}") from error

    def is_done(self, name: str) -> bool:
        if name in self._finished:
            return True
        # A command records its cost last, so that also tells that it got to its end.
        earlier = steps_named(self._steps[name].run)
        return all(map(self.is_done, earlier)) and self._cost(name) is not None

    def ensure(self, name: str) -> None:
        """Runs the step after those that it needs, each in a process that frees its memory."""
        if name in self._finished:
            return
        for earlier in steps_named(self._steps[name].run):
            self.ensure(earlier)
        if self.is_done(name):
            return
        arguments = [*map(self.expand, self._words(name)), "-o", str(self._stands_for(name))]
        if arguments[:2] == ["qe", "label"]:
            arguments.append("--no-cache")  # stored answers would shorten its time
        print(f"{name}: mutatis {shlex.join(arguments)}", file=sys.stderr)
        self._output.mkdir(parents=True, exist_ok=True)
        environment = os.environ | ({COUNTRY_VARIABLE: self._country} if self._country else {})
        command = [sys.executable, "-P", "-m", "mutatis", *arguments]
        status = subprocess.call(command, cwd=self.home, env=environment, stdout=2)
        # Status 1 with an output (some segments failed, or nothing was gained) is still a result.
        if not self.is_done(name):
            error = InputError if status == InputError.status else ModelError
            raise error(f"the training step '{name}' ended with status {status}, and no result")

    def costs(self) -> dict[str, Cost | None]:
        return {name: self._cost(name) for name in self._steps if self.is_done(name)}

    def _cost(self, name: str) -> Cost | None:
        return _recorded_cost(self._stands_for(name))


def _recorded_cost(output: Path) -> Cost | None:
    """From a model's folder, or from the first line of a file of labels."""
    try:
        if output.is_dir():
            return Cost(**json.loads((output / RECORD).read_bytes())["cost"])
        with output.open("rb") as file:
            return Cost(**json.loads(file.readline())["cost"])
    except (OSError, ValueError, KeyError, TypeError):
        return None

"""COMET, through its own `comet-score` program: it pins libraries that ours cannot live with."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mutatis.errors import InputError, ModelError

DEFAULT_MODEL = "Unbabel/wmt22-comet-da"
PROGRAM_VARIABLE = "MUTATIS_COMET"
NOT_INSTALLED = (
    "COMET is not installed. Install unbabel-comet in an environment of its own, and put its "
    f"comet-score on PATH or name it in {PROGRAM_VARIABLE}."
)


class Triple(NamedTuple):
    source: str
    hypothesis: str
    reference: str


def find_comet() -> str | None:
    named = os.environ.get(PROGRAM_VARIABLE)
    program = shutil.which(named or "comet-score")
    if named and not program:
        raise InputError(f"{PROGRAM_VARIABLE} names {named}, which is not a program")
    return program


def comet_scores(program: str, model: str, triples: Sequence[Triple]) -> list[float]:
    """A score for each triple. Systems often agree, so each distinct one is scored once."""
    distinct = list(dict.fromkeys(triples))
    if model.endswith(".ckpt") and not Path(model).is_file():
        raise InputError(f"{model}: no such COMET checkpoint")
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "scores.json")
        command = [program, f"--model={model}", f"--to_json={result}", "--quiet", "--only_system"]
        columns = zip(*distinct, strict=True)
        for option, texts in zip(("sources", "translations", "references"), columns, strict=True):
            path = Path(folder, option)
            path.write_text("".join(" ".join(text.splitlines()) + "\n" for text in texts), "utf-8")
            command += [f"--{option}", str(path)]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if run.returncode or not result.is_file():
            cause = (run.stderr.strip() or f"exit status {run.returncode}").splitlines()[-1]
            raise ModelError(f"COMET failed with the model {model}: {cause}")
        (rows,) = json.loads(result.read_text("utf-8")).values()
    scores = {triple: float(row["COMET"]) for triple, row in zip(distinct, rows, strict=True)}
    return [scores[triple] for triple in triples]

"""`mutatis experiment`"""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mutatis.cli.options import Output
from mutatis.errors import InputError, MissingExtraError, ModelError

Repeatable = Annotated[tuple[str, ...], Parameter(negative=())]


def experiment(
    config: Path,
    /,
    *,
    output: Output,
    data: Path | None = None,
    trained: Repeatable = (),
    only: Repeatable = (),
    minutes: float | None = None,
) -> int:
    """Compare systems on data sets, in one table.

    Parameters
    ----------
    config
        The experiment's TOML file.
    output
        Folder for results.md, results.csv, results.html and the runs. The same command resumes.
    data
        What {data} stands for in the file. Default: the file's own folder.
    trained
        STEP=FOLDER: use a finished folder in place of that training step. Repeatable.
    only
        Run only the systems with this name, which may hold * and ?. Repeatable.
    minutes
        Start no further run after this time. With 0, only the tables are written.
    """
    if not (find_spec("codecarbon") and find_spec("matplotlib")):
        raise MissingExtraError("research", "An experiment")
    from filelock import FileLock, Timeout

    from mutatis.experiment.pages import write_pages
    from mutatis.experiment.results import collect
    from mutatis.experiment.runner import Experiment

    if wrong := [each for each in trained if "=" not in each]:
        raise InputError(f"--trained takes STEP=FOLDER, not '{wrong[0]}'")
    folders = {name: Path(path) for name, path in (each.split("=", 1) for each in trained)}
    plan = Experiment(config, output, data, folders)
    output.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"{output}: another experiment is running in it") from error
    with lock:
        plan.run(only, minutes)
        results = collect(plan)
        print(write_pages(results))
    page = output / "results.html"
    print(f"{len(results.rows)} of {len(plan.jobs)} runs are in {page}", file=sys.stderr)
    if results.comet_failed:
        raise ModelError(results.comet_note)
    return int(any(row.run.errors for row in results.rows))

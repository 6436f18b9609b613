"""Translating on Ray: Ray Data hands chunks of segments to actors, each with its own translator."""

import logging
import os
import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, fields, replace
from operator import sub
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pydantic import TypeAdapter

from mutatis.calls import Usage
from mutatis.errors import InputError, MissingExtraError, ModelError, MutatisError
from mutatis.settings import Settings
from mutatis.translator import Translator
from mutatis.types import Pair, Segment, Translation

CHUNK = 256  # segments: enough to fill a model's batches, and little to redo when an actor dies
CHUNKS_PER_WORKER = 4  # at least, so that no worker is left with the whole tail
_ITEMS = TypeAdapter(list[Segment] | list[Pair])
_RESULT = TypeAdapter(tuple[list[Translation], Usage])


def translate_on_ray(
    settings: Settings,
    segments: Iterable[str | Segment],
    workers: int,
    address: str | None = None,
    added: Sequence[Pair] = (),
    usage: Usage | None = None,
) -> Iterator[Translation]:
    """Translations in input order. `added` pairs join the memory, as a file's reviewed entries do.

    The workers' calls and tokens are added to `usage`.
    Without an address, and unless Ray is running already, a private cluster starts on this machine.
    """
    items = [Segment(each) if isinstance(each, str) else each for each in segments]
    return _run(settings, items, workers, address, added, usage or Usage())


def translate_held_out_on_ray(
    settings: Settings, pairs: Sequence[Pair], workers: int, address: str | None = None
) -> Iterator[Translation]:
    """As `Translator.translate_held_out`."""
    return _run(settings, list(pairs), workers, address, (), Usage())


class _Worker:
    def __init__(self, settings: Settings, added: Sequence[Pair]) -> None:
        self._settings, self._added = settings, added
        self._translator: Translator | None = None

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        # Errors come back as data: Ray would wrap them in a traceback, or start the actor again.
        try:
            result = self._translate(_ITEMS.validate_json(row["item"]))
        except MutatisError as error:
            return {"json": str(error), "status": error.status}
        return {"json": _RESULT.dump_json(result).decode(), "status": 0}

    def _translate(self, items: list[Any]) -> tuple[list[Translation], Usage]:
        if self._translator is None:
            self._translator = Translator.from_settings(self._settings)
            if self._added:
                self._translator.memory = self._translator.memory.with_pairs(self._added)
        translator, held_out = self._translator, isinstance(items[0], Pair)
        before = astuple(translator.usage)
        results = (translator.translate_held_out if held_out else translator.translate)(items)
        return results, Usage(*map(sub, astuple(translator.usage), before))


def _run(
    settings: Settings,
    items: list[Any],
    workers: int,
    address: str | None,
    added: Sequence[Pair],
    usage: Usage,
) -> Iterator[Translation]:
    if workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}")
    if settings.method == "oracle" or settings.max_tokens is not None:
        raise InputError("--method oracle and --max-tokens need one process; leave out --workers")
    if not items:
        return
    size = max(1, min(CHUNK, len(items) // (workers * CHUNKS_PER_WORKER)))
    chunks = [_ITEMS.dump_json(items[i : i + size]).decode() for i in range(0, len(items), size)]
    with _cluster(address, workers) as ray:
        dataset = ray.data.from_items(chunks, override_num_blocks=len(chunks))
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
        results = dataset.map(
            _Worker,
            fn_constructor_args=(_anchored(settings), tuple(added)),
            compute=ray.data.ActorPoolStrategy(size=min(workers, len(chunks))),
            **_share([node["Resources"] for node in ray.nodes() if node["Alive"]], workers),
        )
        for row in results.iter_rows():
            if row["status"]:
                raise (ModelError if row["status"] == ModelError.status else InputError)(
                    row["json"]
                )
            translations, used = _RESULT.validate_json(row["json"])
            usage.add(used)
            yield from translations


def _anchored(settings: Settings) -> Settings:
    """With absolute paths, since a worker has another working folder."""

    def named(name: str | None) -> Any:
        return str(Path(name).absolute()) if name and Path(name).exists() else name

    return replace(
        Settings(**{field.name: getattr(settings, field.name) for field in fields(Settings)}),
        memory=tuple(Path(path).absolute() for path in settings.memory),
        glossary=tuple(Path(path).absolute() for path in settings.glossary),
        dev=settings.dev and Path(settings.dev).absolute(),
        model=settings.model if settings.api_base else named(settings.model),
        estimator=named(settings.estimator),
        template=named(settings.template),
    )


def _share(nodes: Sequence[dict[str, float]], workers: int) -> dict[str, int]:
    """The most cores that every worker can have, and a GPU each if there are enough."""
    gpus = int(sum(node.get("GPU", 0) for node in nodes) >= workers)

    def places(node: dict[str, float], cores: int) -> float:
        return min(node.get("CPU", 0) // cores, node.get("GPU", 0) if gpus else workers)

    for cores in range(int(max(node.get("CPU", 0) for node in nodes)), 0, -1):
        if sum(places(node, cores) for node in nodes) >= workers:
            return {"num_cpus": cores, "num_gpus": gpus}
    raise InputError(f"the Ray cluster has too few cores for {workers} workers")


@contextmanager
def _cluster(address: str | None, workers: int) -> Iterator[Any]:
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise MissingExtraError("ray", "--workers") from error

    ours = not ray.is_initialized()
    try:
        if ours:
            if address and address != "auto":
                _require_answer(address)
            _start(ray, address, workers)
        yield ray
    except (ray.exceptions.RayError, ConnectionError) as error:
        raise ModelError(f"Ray failed: {str(error).strip()}") from error
    finally:
        if ours:
            ray.shutdown()


def _require_answer(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal()):
        raise InputError(f"--ray-address must be auto or HOST:PORT, not '{address}'")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        raise ModelError(f"no Ray cluster answers at {address}: {error}") from error


def _start(ray: Any, address: str | None, workers: int) -> None:
    """Ray has no public switch for two of its habits. If it renames them, this fails unstarted."""
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    quiet["RAY_BACKEND_LOG_LEVEL"] = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
    local = {"num_cpus": max(workers, os.cpu_count() or 1), "include_dashboard": False}
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    with (
        patch.dict(os.environ, quiet),
        # Keeps a new cluster on loopback, and no route to 8.8.8.8 is asked for to find an address.
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # With the dashboard and statistics off, this process still asks cloud metadata services.
        patch("ray._private.node.Node.start_api_server"),
    ):
        try:
            ray.init(
                address or "local",
                logging_level=logging.ERROR,
                log_to_driver=False,
                **({} if address else local),
            )
        except (ValueError, RuntimeError) as error:
            raise InputError(f"Ray cannot start at {address or 'this machine'}: {error}") from error

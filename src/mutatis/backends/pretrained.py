"""Finding a local model's files, and what all local back ends read from them."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mutatis.atomic import write_atomically
from mutatis.errors import ModelError, MutatisError

TUNING_FILE = "mutatis-tuning.json"
TUNING_FORMAT = 1
_SMALL_FILES = ["*.json", "*.model", "*.spm", "*.jinja", "merges.txt", "vocab.txt"]


@dataclass(frozen=True)
class Tuning:
    """How `finetune` prompted a model, which is how it should be prompted from then on."""

    template: str
    examples: int
    source: str
    target: str

    def save(self, folder: Path) -> None:
        record = {"format": TUNING_FORMAT, **asdict(self)}
        write_atomically(folder / TUNING_FILE, json.dumps(record, indent=2).encode())


def tuning(model: str) -> Tuning | None:
    path = local_folder(model) / TUNING_FILE
    if not path.is_file():
        return None
    with loading(str(path)):
        record = json.loads(path.read_bytes())
        if (version := record.pop("format")) != TUNING_FORMAT:
            raise ModelError(f"{path}: format {version} needs a newer mutatis")
        if (own := path.with_name(record["template"])).is_file():
            record["template"] = str(own)
        return Tuning(**record)


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Turns the many errors of the loading libraries into one message."""
    try:
        yield
    except (MutatisError, ImportError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"{model}: cannot be loaded: {cause}") from error


def local_folder(model: str) -> Path:
    """The model's folder, downloaded from the model hub on first use."""
    return Path(model) if Path(model).is_dir() else _download(model)


@cache
def _download(model: str) -> Path:
    from huggingface_hub import snapshot_download

    # Weights that are already here need no network, and do not change between two runs.
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(model, local_files_only=True, allow_patterns="config.json"))
        if _is_complete(folder):
            return folder
    with _hub_errors(model):
        for weights in ("model*.safetensors", "pytorch_model*.bin"):
            folder = Path(snapshot_download(model, allow_patterns=[*_SMALL_FILES, weights]))
            if _is_complete(folder):
                return folder
    raise ModelError(f"{model}: the model hub has no weights in the transformers format for it")


@contextmanager
def _hub_errors(model: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"unknown model '{model}': it is not a folder, and the model hub did not give it "
            f"({cause}). For a model on a server, add --api-base."
        ) from error


def _is_complete(folder: Path) -> bool:
    """Whether the download has all its weights and a tokenizer."""
    if not any(any(folder.glob(name)) for name in ("tokenizer.json", "*.model", "vocab.*")):
        return False
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).exists():
            return True
        if (index := folder / f"{name}.index.json").exists():
            shards = json.loads(index.read_bytes())["weight_map"].values()
            if all((folder / shard).exists() for shard in set(shards)):
                return True
    return False


def identity(model: str) -> str:
    """A digest that changes when any of the model's files does."""
    files = sorted(path for path in local_folder(model).resolve().iterdir() if _is_model(path))
    stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:24]


def fingerprint(model: str) -> str:
    """A digest of samples of the weights, which a copy of the model shares."""
    digest = hashlib.sha256()
    for path in sorted(local_folder(model).iterdir()):
        if path.suffix in (".safetensors", ".bin"):
            size = path.stat().st_size
            with path.open("rb") as file:
                for part in range(256):
                    file.seek(size * part // 256)
                    digest.update(file.read(1024))
    return digest.hexdigest()[:24]


def _is_model(path: Path) -> bool:
    return path.is_file() and path.name != "training.json"


def is_encoder_decoder(model: str) -> bool:
    """Known from the configuration alone, so that no weights are fetched for it."""
    path = Path(model) / "config.json"
    if not Path(model).is_dir():
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with _hub_errors(model):
            cached = try_to_load_from_cache(model, path.name)
            path = Path(cached if isinstance(cached, str) else hf_hub_download(model, path.name))
    with loading(model):
        stated = json.loads(path.read_bytes()).get("is_encoder_decoder")
    return bool(stated)


def load_config(model: str) -> Any:
    folder = local_folder(model)
    with loading(model):
        return _transformers().AutoConfig.from_pretrained(folder, trust_remote_code=False)


def load_tokenizer(model: str) -> Any:
    folder = local_folder(model)
    with loading(model):
        return _transformers().AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def _transformers() -> Any:
    import transformers

    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    return transformers


def encodable(tokenizer: Any) -> Callable[[str], bool]:
    """Tells whether a character comes back from the tokenizer as it went in."""

    @cache
    def can_encode(character: str) -> bool:
        probe = f"a{character}a"
        tokens = tokenizer(probe, add_special_tokens=False)["input_ids"]
        text = tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        return unicodedata.normalize("NFC", text).strip() == unicodedata.normalize("NFC", probe)

    return can_encode

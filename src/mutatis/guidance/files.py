"""Which guide's weights to use. Naming them needs no torch."""

import hashlib
from pathlib import Path

from mutatis.types import Architecture, GuideFile

FILE = "guide.safetensors"
FORMAT = "1"
SHIPPED = Path(__file__).parents[1] / "weights"


def shipped_guide(architecture: Architecture) -> Path:
    """A causal model copies from its prompt more readily, and needs other corrections."""
    return SHIPPED / f"{architecture}-{FILE}"


def find_guide(architecture: Architecture, estimator: str | None = None) -> GuideFile:
    """The one that `adapt` put beside an estimator, or else the one that ships with mutatis."""
    own = Path(estimator, FILE) if estimator else None
    path = own if own and own.is_file() else shipped_guide(architecture)
    return GuideFile(str(path), hashlib.sha256(path.read_bytes()).hexdigest())

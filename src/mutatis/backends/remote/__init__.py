"""Models behind an OpenAI-compatible server."""

from mutatis.backends.remote.backend import RemoteBackend

__all__ = ["RemoteBackend"]

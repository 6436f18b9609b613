"""Translation memories: their pairs, the cache of their indexes, and views with further pairs."""

from mutatis.memory.memory import Memory

__all__ = ["Memory"]

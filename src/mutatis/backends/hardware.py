"""What this machine's processors can do: the device, the number formats and the free memory."""

import ctypes
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TypeVar

import psutil
import torch

from mutatis.settings import Precision

Batch = TypeVar("Batch")
Result = TypeVar("Result")
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # glibc's malloc.h


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def float_dtype(precision: Precision) -> torch.dtype:
    """The named format; for `auto`, and for the floats around `int8`, the fastest native one."""
    if precision in DTYPES:
        return DTYPES[precision]
    if device() == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    # Emulated bf16 is several times slower than fp32.
    return torch.bfloat16 if _cpu_has("avx512_bf16", "amx_bf16") else torch.float32


def has_int8() -> bool:
    """Whether oneDNN has exact int8 products here. Without VNNI they saturate at 16 bits."""
    vnni = _cpu_has("avx512_vnni", "avx_vnni", "amx_int8")
    return device() == "cpu" and vnni and hasattr(torch.ops.onednn, "qlinear_prepack")


def workers_and_threads() -> tuple[int, int]:
    """Small products divide badly among a CPU's threads, so whole batches run side by side."""
    cores = torch.get_num_threads()
    threads = max(1, min(4, cores // 2))
    return min(8, cores // threads) if device() == "cpu" else 1, threads


def side_by_side(
    work: Callable[[Batch], Result],
    batches: Sequence[Batch],
    abandon: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Each batch on a share of the cores. After an error or Ctrl-C, `abandon` tells the others."""
    workers = min(len(batches), workers_and_threads()[0])
    if workers < 2:
        return list(map(work, batches))
    threads = torch.get_num_threads() // workers
    with threads_restored(), ThreadPoolExecutor(workers, "model", _use_threads, (threads,)) as pool:
        futures = [pool.submit(work, batch) for batch in batches]
        try:
            for future in as_completed(futures):
                future.result()
        finally:
            abandon()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call sets its count anew
    torch.set_num_threads(count)


@contextmanager
def threads_restored() -> Iterator[None]:
    """Gives this thread, and any new one, as many cores afterwards as it had before."""
    cores = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_num_threads(cores)


def free_memory() -> int:
    """Bytes that are free on the device."""
    if device() == "cuda":
        return torch.cuda.mem_get_info()[0]
    return int(psutil.virtual_memory().available)


def keep_freed_memory() -> None:
    """Otherwise each step's activations go back to the system, and fault in again page by page."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def _cpu_has(*features: str) -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(feature) for feature in features)

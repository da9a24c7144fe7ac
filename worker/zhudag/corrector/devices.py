"""Where the model runs, and how many processes feed it."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import torch

from zhudag.errors import ZhudagError
from zhudag.text.sections import Section
from zhudag_events import Page

BATCH_CHARACTERS = {"cpu": 20_000, "cuda": 200_000}
LEAST_COST = 50  # of a page, in characters, so that a run of empty pages fills a batch too

_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")
_BYTES_A_PROCESS = {"cpu": 10**9, "cuda": 3 * 10**9}
_GPU_BYTES_A_PROCESS = 6 * 10**9
_MOST_ON_A_GPU = 8


def batch_cost(item: Page | Section) -> int:
    return len(item.text) + LEAST_COST


def choose_device(name: str | None) -> torch.device:
    if name not in (None, "cpu") and not str(name).startswith("cuda"):
        raise ZhudagError(f"There is no device '{name}'. Use cpu, cuda, or cuda:N for one of several GPUs.")
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError as error:
        raise ZhudagError(f"There is no device '{name}': {error}") from None
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ZhudagError(f"PyTorch finds no GPU for the device '{name}'. Check the driver, or use cpu.")
    return device


def has_bf16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def usual_processes(device: torch.device) -> int:
    """One for each core, within OMP_NUM_THREADS, the memory, and a container's limits on both."""
    import psutil
    from joblib import cpu_count

    memory = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # no container, or no limit
        memory = min(memory, int(_MEMORY_LIMIT.read_text()))
    limits = [torch.get_num_threads(), cpu_count(), memory // _BYTES_A_PROCESS[device.type] - 1]
    if device.type == "cuda":
        limits += [_MOST_ON_A_GPU, torch.cuda.get_device_properties(device).total_memory // _GPU_BYTES_A_PROCESS]
    return max(int(min(limits)), 1)


@contextmanager
def one_thread() -> Iterator[None]:
    """The model's operations are small, and between them PyTorch's threads spin, which on a busy machine costs many
    times the work itself. Processes use the other cores better. The caller's own setting is put back afterwards."""
    with ExitStack() as stack:
        if (threads := torch.get_num_threads()) > 1:
            torch.set_num_threads(1)
            stack.callback(torch.set_num_threads, threads)
        yield


@contextmanager
def paused_collector() -> Iterator[None]:
    """A noisy batch makes some 100,000 small objects, and Python would spend a tenth of its time seeking cycles."""
    with ExitStack() as stack:
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        yield


def keep_freed_memory() -> None:
    """glibc returns large blocks to the system, so each batch would fault their pages in again. Once a block of up to
    32 MiB has been freed, it keeps those that are smaller (see M_MMAP_THRESHOLD in mallopt(3))."""
    torch.empty(31 << 20, dtype=torch.uint8)

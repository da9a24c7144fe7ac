"""Where the model runs, and how many processes feed it."""

import torch

from zhudag.errors import ZhudagError

_MOST_ON_A_GPU = 8  # each holds a context and a batch in the GPU's memory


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


def usual_processes(device: torch.device) -> int:
    """One for each core, within OMP_NUM_THREADS and a container's CPU limit."""
    from joblib import cpu_count

    cores = min(torch.get_num_threads(), int(cpu_count()))
    if device.type == "cuda":
        gigabytes = torch.cuda.get_device_properties(device).total_memory >> 30
        return max(min(cores, _MOST_ON_A_GPU, gigabytes // 6), 1)
    return cores

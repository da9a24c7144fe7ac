"""Writes a release's folder: whole or not at all, and never over another."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from zhudag.errors import ZhudagError
from zhudag.files import atomic_path, file_sha256
from zhudag.folders import is_taken
from zhudag.releases.manifest import CARD, MANIFEST, MODEL_FILES, WITNESS_FILE, Manifest, check_release, read_manifest
from zhudag_trainer.releases.card import model_card

if TYPE_CHECKING:
    from zhudag.model.network import Network
    from zhudag.witnesses.judging.network import WitnessNetwork


def write_release(
    model: "Network", manifest: Manifest, folder: Path, witnesses: "WitnessNetwork | None" = None
) -> None:
    """Fill in the checksums. `witnesses` is the network that the manifest's witness part describes, if it has one."""
    with new_folder(folder) as draft:
        config_file, weights_file = (draft / name for name in MODEL_FILES)
        config_file.write_text(model.config.model_dump_json(indent=2) + "\n", "utf-8")
        weights_file.write_bytes(_as_stored(model))
        if witnesses:
            (draft / WITNESS_FILE).write_bytes(_as_stored(witnesses))
        manifest = manifest.model_copy(update={"sha256": {name: file_sha256(draft / name) for name in manifest.files}})
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
        (draft / CARD).write_text(model_card(check_release(draft)), "utf-8")


def _as_stored(network: "Network | WitnessNetwork") -> bytes:
    """With the floating weights as fp16. `network` is left as it was."""
    from safetensors.torch import save

    state = network.state_dict()
    weights = {name: (value.half() if value.is_floating_point() else value).cpu() for name, value in state.items()}
    if broken := [name for name, value in weights.items() if not value.isfinite().all()]:
        raise ZhudagError(f"The weights {broken[0]} do not fit fp16: training diverged. Lower the learning rate.")
    return save({name: value.contiguous() for name, value in weights.items()}, {"format": "pt"})


def round_as_stored(model: "Network") -> None:
    """So that what is measured is what a release will hold."""
    for parameter in model.parameters():
        parameter.data.copy_(parameter.data.half())


def copy_release(release: Path, folder: Path) -> None:
    with new_folder(folder) as draft:
        for name in (*read_manifest(release).files, MANIFEST, *([CARD] if (release / CARD).exists() else [])):
            shutil.copyfile(release / name, draft / name)
        check_release(draft)


def refuse_existing(folder: Path) -> None:
    """Or one that cannot be made. For a run to call before it starts, as well."""
    if is_taken(folder):
        raise ZhudagError(f"{folder} already exists, and a release is never overwritten. Choose another name.")
    above = next(parent for parent in folder.resolve().parents if parent.exists())
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise ZhudagError(f"Cannot write {folder}, as {above} is not a folder that you can write to.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    refuse_existing(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(folder) as draft:
        draft.mkdir()
        yield draft
        refuse_existing(folder)

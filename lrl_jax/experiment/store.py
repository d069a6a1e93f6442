"""A sweep's folder, format 1: `sweep.json`, and immutable chunks that are named by their contents."""

import hashlib
import io
import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import xarray as xr

from lrl_jax.core.errors import InputError
from lrl_jax.core.files import write_atomically
from lrl_jax.experiment.grid import ANOTHER_FOLDER, Grid

FORMAT = 1
MANIFEST = "sweep.json"


class DamagedChunkWarning(UserWarning):
    """A chunk's bytes do not match its name, so its runs count as missing."""


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def manifest(self) -> tuple[Grid, dict[str, Any]]:
        """The stored spec, and everything else that the manifest says."""
        path = self.folder / MANIFEST
        if not path.is_file():
            raise InputError(f"{self.folder} holds no sweep: it has no {MANIFEST}.")
        try:
            manifest = json.loads(path.read_text("utf-8-sig"))
            version = manifest["format"]
            grid = Grid.from_data(manifest.pop("spec")) if version == FORMAT else None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path} is damaged ({error!r}). Delete it and run the spec again; the chunks are kept."
            ) from None
        if grid is None:
            raise InputError(f"{path} has format {version}, and this release reads format {FORMAT}: upgrade lrl_jax.")
        return grid, manifest

    def admit(self, grid: Grid, inputs: dict[str, str], environment: dict[str, Any]) -> dict[str, Any]:
        """Start the store with `grid`, or extend it. Gives the environment that the store was started in."""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, and a sweep needs a folder.")
        self.folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.folder / ".lock"):
            manifest, path = self.extended(grid, inputs, environment), self.folder / MANIFEST
            content = json.dumps(manifest, indent=1).encode()
            if not path.exists() or path.read_bytes() != content:
                write_atomically(path, content)
        return manifest

    def extended(self, grid: Grid, inputs: dict[str, str], environment: dict[str, Any]) -> dict[str, Any]:
        """The manifest once `grid` is admitted. `inputs` are the digests of its files and of the user's code."""
        manifest: dict[str, Any] = {"format": FORMAT, **environment}
        if (self.folder / MANIFEST).exists():
            stored, manifest = self.manifest()
            for name, digest in sorted(manifest.get("inputs", {}).items()):
                if inputs.get(name, digest) != digest:
                    raise InputError(f"Since {self.folder} was begun, {name} has changed. {ANOTHER_FOLDER}")
            grid = stored.extended(grid)
        return manifest | {
            "inputs": dict(sorted((manifest.get("inputs", {}) | inputs).items())),
            "spec": grid.to_data(),
        }

    def write(self, chunk: xr.Dataset) -> None:
        # `to_netcdf` would take a lock on the user's dask cluster, if there is one, and fail on a buffer.
        buffer = io.BytesIO()
        with xr.backends.H5NetCDFStore.open(buffer, "w", lock=False) as file:
            chunk.dump_to_store(file)
        content = buffer.getvalue()
        write_atomically(self.folder / _name(content), content)

    def chunks(self, grid: Grid, set_aside_damaged: bool = False) -> Iterator[xr.Dataset]:
        """`grid` is the whole store's, which knows where files have moved."""
        for path in sorted(self.folder.glob("*.nc")):
            if not re.fullmatch(r"chunk-[0-9a-f]{24}\.nc", path.name):
                continue
            try:
                content = path.read_bytes()
                if _name(content) != path.name:
                    warnings.warn(
                        f"{path} is damaged, so its runs count as missing.", DamagedChunkWarning, stacklevel=2
                    )
                    if set_aside_damaged:
                        path.replace(path.with_suffix(".damaged"))
                    continue
            except FileNotFoundError:  # another process has just set it aside
                continue
            chunk = xr.load_dataset(io.BytesIO(content), engine="h5netcdf", mask_and_scale=False)
            yield chunk.assign_coords(point=np.array(list(map(grid.relabel, chunk["point"].values)), object))


def _name(content: bytes) -> str:
    return f"chunk-{hashlib.sha256(content).hexdigest()[:24]}.nc"

"""What results depend on beside their settings: files, and the user's own code."""

import hashlib
import types
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from lrl_jax.core.errors import InputError
from lrl_jax.core.settings import Settings, annotations
from lrl_jax.core.user_code import code_digest, instructions, users_classes
from lrl_jax.mazes import Family


def describe(variant: Settings) -> dict[str, Any]:
    """A variant as a point's label has it. `contents` is part of the store's format."""
    described, contents = {key: getattr(variant, key) for key in annotations(type(variant))}, _files(variant)
    for cls in users_classes(type(variant)):
        written = [f for name, f in vars(cls).items() if isinstance(f, types.FunctionType) and name[:2] != "__"]
        contents += repr([instructions(function.__code__) for function in written]).encode()
    return described | {"contents": _digest(contents)} if contents else described


def input_digests(variants: Iterable[Any], axes: Collection[str]) -> dict[str, str]:
    """A digest of each set of files and each class of the user's, under a name fit for a message."""
    digests = {}
    for variant in set(variants) - {None}:
        if code := code_digest(type(variant)):
            digests[f"the code of '{variant.name}'"] = code
        if files := _files(variant):
            varied = [f" for {key} = {getattr(variant, key)!r}" for key in annotations(type(variant)) if key in axes]
            name = "the set of mazes" if isinstance(variant, Family) else f"the chain file of '{variant.name}'"
            digests[name + "".join(varied)] = _digest(files)
    return digests


def _files(variant: Settings) -> bytes:
    if isinstance(variant, Family):
        return (variant.fingerprint or "").encode()
    if not (chain_file := getattr(variant, "chain_file", None)):
        return b""
    if not Path(chain_file).is_file():
        raise InputError(f"chain_file: there is no file {chain_file}.")
    return Path(chain_file).read_bytes()


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]

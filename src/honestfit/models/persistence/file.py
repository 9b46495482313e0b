"""Model files: a zip of `model.json` and NumPy arrays. Nothing in one is ever run or unpickled."""

import io
import json
import math
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honestfit.errors import InputError
from honestfit.models.persistence.migrations import migrated
from honestfit.runtime.files import atomic_output
from honestfit.state import StateDict, require
from honestfit.version import __version__

FORMAT, VERSION = "honestfit-model", 2

# Members are stored uncompressed, so only a file that was zipped again unpacks to more than itself.
_MOST_EXPANSION, _ALWAYS_UNPACKED_BYTES = 50, 10**7


def write_model_file(
    path: str | os.PathLike[str], state: StateDict, *, contains_rows: bool
) -> None:
    """Write a state, with each array replaced in the JSON by the number of its own member."""
    arrays: dict[int, tuple[int, NDArray[Any]]] = {}  # by id, so that each is written once

    def flatten(value: Any) -> Any:
        if isinstance(value, np.generic):
            return flatten(value.item())
        if isinstance(value, float) and not math.isfinite(value):  # JSON has no infinity
            return flatten(np.array(value))
        if isinstance(value, np.ndarray):
            number, _ = arrays.setdefault(id(value), (len(arrays), value))
            return {"array": number}
        if isinstance(value, dict):
            return {key: flatten(item) for key, item in value.items()}
        return [flatten(item) for item in value] if isinstance(value, tuple | list) else value

    header = {
        "format": FORMAT,
        "format_version": VERSION,
        "written_by": __version__,
        "contains_training_rows": contains_rows,
        "model": flatten(state),
    }
    with atomic_output(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(header, allow_nan=False))
        for number, array in arrays.values():
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def read_model_file(path: str | os.PathLike[str]) -> Iterator[StateDict]:
    """Yield the file's state in the current format.

    Whatever goes wrong while the caller builds a model from it is reported as a damaged file.
    """
    try:
        stream = open(os.path.expanduser(path), "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(
            f"Cannot open the model {path}: {error.strerror}. Check the path."
        ) from None
    try:
        with stream:
            version, state = _read(zipfile.ZipFile(stream), os.fstat(stream.fileno()).st_size)
        if version <= VERSION:
            with np.errstate(all="ignore"):
                yield migrated(state, version)
            return
    except Exception as error:  # an edited file can fail in many ways
        raise InputError(
            f"{path} is damaged, cut short or not a honestfit model. Save it again with "
            "`honestfit audit --save`."
        ) from error
    raise InputError(
        f"{path} has model format {version}, which is newer than honestfit {__version__} reads. "
        "Upgrade honestfit."
    )


def _read(archive: zipfile.ZipFile, file_size: int) -> tuple[int, StateDict]:
    """Return the file's format version and its state, which is empty if the format is too new."""
    unpacked = sum(member.file_size for member in archive.infolist())
    require(unpacked <= _ALWAYS_UNPACKED_BYTES + _MOST_EXPANSION * file_size, "size")
    header = json.loads(archive.read("model.json"))
    version = header["format_version"]
    require(header["format"] == FORMAT and version >= 1, "format")
    if version > VERSION:
        return version, {}

    @cache  # an array that is named many times is held once
    def array(member: str) -> Any:
        return np.lib.format.read_array(io.BytesIO(archive.read(member)), allow_pickle=False)

    def build(node: Any) -> Any:
        if isinstance(node, list):
            return [build(item) for item in node]
        if not isinstance(node, dict):
            return node
        if set(node) == {"array"}:
            return array(f"{node['array']}.npy")
        return {key: build(item) for key, item in node.items()}

    return version, build(header["model"])

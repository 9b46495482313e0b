"""Model files: a zip of `model.json` and NumPy arrays. Nothing in one is ever run or unpickled."""

import importlib
import json
import os
import zipfile
from dataclasses import fields, is_dataclass
from typing import IO, Any

import numpy as np

from honestfit.design.chunk import Inputs
from honestfit.errors import InputError
from honestfit.models.predictor import Predictor
from honestfit.runtime.files import atomic_output
from honestfit.version import __version__

FORMAT, VERSION = "honestfit-model", 1
# The only types that a file may name, and where each is defined. Their fields are the format:
# changing one needs a new VERSION and a migration.
_TYPES = {
    "Predictor": "models.predictor",
    "Noise": "models.noise",
    "Encoding": "design.encoding",
    "Layout": "design.encoding",
    "Design": "design.design",
    "Inputs": "design.chunk",
    "Ranks": "design.curves",
    "ColumnModel": "models.linear",
    "KernelModel": "models.linear",
    "LassoModel": "models.lasso.learner",
    "KernelPriorModel": "models.prior.kernel.learner",
    "KernelBasis": "design.kernel_basis",
    "BlockModel": "models.prior.columns.model",
    "Factors": "design.factors",
    "Surface": "design.blocks",
}


def _type_named(name: str) -> Any:
    return getattr(importlib.import_module(f"honestfit.{_TYPES[name]}"), name)


def holds_rows(value: Any) -> bool:
    if is_dataclass(value):
        parts = (getattr(value, field.name) for field in fields(value))
        return isinstance(value, Inputs) or any(map(holds_rows, parts))
    return isinstance(value, tuple) and any(map(holds_rows, value))


def save(model: Predictor, path: str | os.PathLike[str]) -> None:
    arrays: list[Any] = []
    header = {
        "format": FORMAT,
        "format_version": VERSION,
        "written_by": __version__,
        "contains_training_rows": model.contains_rows,
        "model": _flatten(model, arrays),
    }
    with atomic_output(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(header, allow_nan=False))
        for index, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)


def _flatten(value: Any, arrays: list[Any]) -> Any:
    if isinstance(value, np.ndarray):
        known = next((index for index, array in enumerate(arrays) if array is value), len(arrays))
        arrays[known : known + 1] = [value]
        return {"array": known}
    if is_dataclass(value):
        name = type(value).__name__
        if type(value).__module__ != f"honestfit.{_TYPES.get(name)}":
            raise InputError(f"A {name} cannot be saved. Save the model that audit returns.")
        own = {f.name: _flatten(getattr(value, f.name), arrays) for f in fields(value) if f.init}
        return {"type": name, "fields": own}
    if isinstance(value, tuple | list):
        return [_flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def load(path: str | os.PathLike[str]) -> Predictor:
    remedy = "Save it again with `honestfit audit --save`."
    try:
        stream = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(
            f"Cannot open the model {path}: {error.strerror}. Check the path."
        ) from None
    try:
        with stream:
            return _read(stream, path)
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail in any of the constructors
        raise InputError(
            f"{path} is damaged, cut short or not a honestfit model. {remedy}"
        ) from error


def _read(stream: IO[bytes], path: str | os.PathLike[str]) -> Predictor:
    archive = zipfile.ZipFile(stream)
    header = json.loads(archive.read(_stored(archive, "model.json")))
    if header["format"] != FORMAT or header["format_version"] < 1:
        raise ValueError("another format")
    if header["format_version"] > VERSION:
        raise InputError(
            f"{path} has model format {header['format_version']}, which is newer than honestfit "
            f"{__version__} reads. Upgrade honestfit."
        )

    def build(node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(build, node))
        if not isinstance(node, dict):
            return node
        if "array" in node:
            with archive.open(_stored(archive, f"{node['array']}.npy")) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                member.read()  # reaching the end verifies the checksum
            return array
        return _type_named(node["type"])(**{k: build(v) for k, v in node["fields"].items()})

    model = build(header["model"])
    if not isinstance(model, Predictor):
        raise ValueError("not a predictor")
    # Parts that do not fit together fail here, and not in the middle of the user's rows.
    encoding = model.encoding
    average = Inputs(encoding.mean[:, None], np.zeros((len(encoding.frequencies), 1), np.int64))
    if not np.isfinite(model.answer(average, None)).all():
        raise ValueError("not finite")
    return model


def _stored(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    """A member, unless it would unpack to far more than its size on disk."""
    member = archive.getinfo(name)
    if member.file_size > 10**6 + 1000 * member.compress_size:
        raise ValueError("implausibly compressed")
    return member

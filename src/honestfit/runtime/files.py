"""Output files that appear whole or not at all, and never in place of an input."""

import glob
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from honestfit.errors import InputError
from honestfit.runtime import temporary

# The options that name a file or folder to write, and those that name one to read.
OUTPUTS = ("save", "oof", "report", "output", "figures")
_INPUTS = ("data", "pred_data", "test", "predict", "model")
_TABLE_FILE = re.compile(r"\.(?:csv|tsv|parquet|parq|pq|feather|arrow)(?:\.gz)?$", re.IGNORECASE)


def _check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse an impossible output path before any work is spent on it."""
    target = Path(os.path.expanduser(path))
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Create it.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")


def files_named(path: str) -> list[str]:
    """Return the files that a path stands for: itself, a folder's tables, or a glob's matches."""
    if os.path.isdir(path):
        return [
            str(file)
            for file in Path(path).rglob("*")
            if _TABLE_FILE.search(file.name)
            and file.is_file()
            and not any(step.startswith((".", "_")) for step in file.relative_to(path).parts)
        ]
    if os.path.exists(path):
        return [path]
    return [file for file in glob.glob(path, recursive=True) if os.path.isfile(file)]


def check_outputs(options: Mapping[str, object]) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output."""
    paths = {
        name: os.path.expanduser(path)
        for name, path in options.items()
        if isinstance(path, str | os.PathLike)
    }
    outputs = [(name, paths[name]) for name in OUTPUTS if name in paths and name != "figures"]
    for _, path in outputs:
        _check_writable(path)
    if "figures" in paths:
        suffix = f".{options.get('figure_format', 'png')}"
        figures = _possible_figures(paths["figures"], suffix, [path for _, path in outputs])
        outputs += [("figures", path) for path in figures]
    if not outputs:
        return
    inputs = [
        "/dev/stdin" if paths[name] == "-" else paths[name] for name in _INPUTS if name in paths
    ]
    taken = {_identity(file) for path in inputs for file in files_named(path)}
    for name, path in outputs:
        is_device = os.path.exists(path) and not os.path.isfile(path)
        if _identity(path) in taken and not is_device:
            raise InputError(
                f"--{name} would overwrite {path}, a file in use. Choose another name."
            )
        taken.add(_identity(path))


def _possible_figures(folder: str, suffix: str, other_outputs: list[str]) -> set[str]:
    """Return the files, present or planned, that a figure in this folder might replace."""
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError(f"Cannot write figures in {folder}: it is a file. Give a folder.")
    files = [*Path(folder).glob("*"), *map(Path, other_outputs)]
    inside = [file for file in files if file.parent.resolve() == Path(folder).resolve()]
    return {os.path.realpath(file) for file in inside if file.suffix == suffix}


def _identity(path: str) -> object:
    """Return a value that is equal for every name of one file, whatever its case or its links."""
    if not os.path.exists(path):
        return os.path.realpath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write beside `path`, and replace it only if the caller finishes without an error."""
    _check_writable(path)
    path = os.path.expanduser(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}.honestfit-partial")
    temporary.register(draft)
    try:
        if Path(path).exists() and not Path(path).is_file():
            # Pipes and devices cannot be replaced.
            with open(path, "wb") as stream:
                yield stream
            return
        with open(draft, "xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror or error}. Any earlier file is unchanged. "
            "Free some space or choose another place."
        ) from error
    finally:
        temporary.remove(draft)

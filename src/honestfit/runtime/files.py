"""Output files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from honestfit.errors import InputError

_INPUTS, _OUTPUTS = (
    ("data", "pred_data", "test", "predict", "model"),
    ("save", "oof", "report", "output"),
)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse an impossible output path before any work is spent on it."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Create it.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")


def check_outputs(options: Mapping[str, object]) -> None:
    """An output must be writable, and must not replace an input or another output."""
    paths = {name: path for name, path in options.items() if isinstance(path, str | os.PathLike)}
    if not (outputs := [name for name in _OUTPUTS if name in paths]):
        return
    taken = {os.path.realpath(os.path.expanduser(paths[k])) for k in _INPUTS if k in paths}
    for name in outputs:
        check_writable(paths[name])
        if (path := os.path.realpath(paths[name])) in taken and path != os.devnull:
            raise InputError(f"--{name} {paths[name]} would overwrite a file in use. Rename it.")
        taken.add(path)


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write beside `path`, and replace it only when the block ends without an error."""
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}.honestfit-partial")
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
        draft.unlink(missing_ok=True)

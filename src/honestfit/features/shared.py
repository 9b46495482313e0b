"""Work on one set of training rows that several learners use, such as cross-products and fits."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Shared(Generic[Key, Value]):
    """Names one kind of shared work, and gives the types of its keys and of its values."""

    description: str


class SharedWork:
    """The one owner of what has been computed from a `Rows`, for as long as those rows exist.

    Sharing must not carry a held-out target into a fit. So a value is either keyed by the fold that
    it was computed from, or is kept cell by cell, or lets any cells be left out exactly.
    """

    def __init__(self) -> None:
        self._by_kind: dict[Shared[Any, Any], dict[Any, Any]] = {}

    def __getitem__(self, kind: Shared[Key, Value]) -> dict[Key, Value]:
        return self._by_kind.setdefault(kind, {})

"""The explicit state of a fitted value, which is all that a model file holds.

A value that can be saved has a method `state()`, which returns a dict of numbers, text, arrays,
lists and further such dicts, and a class method `from_state`, which reads one back. The keys are
the file format. A state holds everything that prediction needs, constants included, so that the
code's defaults can change without changing a saved model.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Bools, Floats, Ints

StateDict = dict[str, Any]
Value = TypeVar("Value")


def require(condition: Any, what: str) -> None:
    """Refuse a state whose parts do not fit together."""
    if not condition:
        raise ValueError(f"the state has a wrong {what}")


@dataclass(frozen=True, eq=False)
class State:
    """A state that was read from a file. Every method raises if the value is not as described.

    In a shape, None stands for any length.
    """

    values: Mapping[str, Any]
    restore: Callable[["State"], Any]  # builds the value that a state's "kind" names

    def has(self, key: str) -> bool:
        """Say whether the key is present and not null."""
        return self.values.get(key) is not None

    def text(self, key: str, among: Collection[str] | None = None) -> str:
        """Return a string, which must be one of `among` if that is given."""
        value = self._of_type(key, str)
        require(among is None or value in among, key)
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        values = tuple(self._of_type(key, list))
        require(all(isinstance(value, str) for value in values), key)
        return values

    def flag(self, key: str) -> bool:
        return self._of_type(key, bool)

    def integer(self, key: str, low: int = 0, high: int = 2**63) -> int:
        value = self._of_type(key, int)
        require(low <= value <= high, key)
        return value

    def number(self, key: str) -> float:
        """Return a number, which may be infinite but not NaN."""
        value = self.values[key]
        require(isinstance(value, int | float | np.ndarray) and not math.isnan(value), key)
        return float(value)

    def floats(self, key: str, *shape: int | None, gaps: bool = False) -> Floats:
        """Return an array of floats, which holds NaN only if `gaps` allows it."""
        array = self._array(key, "f", shape).astype(np.float64, copy=False)
        require(gaps or not np.isnan(array).any(), key)
        return array

    def ints(self, key: str, *shape: int | None, within: range | None = None) -> Ints:
        """Return an array of integers, all of which lie `within` a range if one is given."""
        array = self._array(key, "iu", shape).astype(np.int64, copy=False)
        require(within is None or ((array >= within.start) & (array < within.stop)).all(), key)
        return array

    def bools(self, key: str, *shape: int | None) -> Bools:
        return self._array(key, "b", shape)

    def part(self, key: str) -> "State":
        """Return the state that is nested under this key."""
        return State(self._of_type(key, dict), self.restore)

    def parts(self, key: str, count: int | None = None) -> list["State"]:
        """Return a list of nested states, which has `count` of them if that is given."""
        values = self._of_type(key, list)
        require(count in (None, len(values)) and all(isinstance(v, dict) for v in values), key)
        return [State(value, self.restore) for value in values]

    def restored(self) -> Any:
        """Return the model or the basis that this state describes, whatever its kind."""
        return self.restore(self)

    def _of_type(self, key: str, expected: type[Value]) -> Value:
        value = self.values[key]
        require(type(value) is expected, key)
        return cast(Value, value)

    def _array(self, key: str, kinds: str, shape: Sequence[int | None]) -> NDArray[Any]:
        array = self._of_type(key, np.ndarray)
        require(array.dtype.kind in kinds and array.ndim == len(shape), key)
        require(all(n in (None, size) for n, size in zip(shape, array.shape, strict=True)), key)
        return np.ascontiguousarray(array)

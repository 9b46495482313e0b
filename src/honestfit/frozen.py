"""A dataclass that is quick to define, since a command defines a hundred before it starts."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Value = TypeVar("Value")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[Value]) -> type[Value]:
    """For internal values. They compare by identity, and mypy refuses assignment to them.

    Results, and values that must compare by their fields, use `dataclass(frozen=True)`.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or one is made, slowly, from the signature
    return dataclass(eq=False, repr=False)(cls)

"""Giving a public function a group of options as its typed keyword arguments."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec, Protocol, TypeVar

from honestfit.options.declaration import Options

Keywords = ParamSpec("Keywords")
Group = TypeVar("Group", bound=Options)
Returned = TypeVar("Returned", covariant=True)


class TableFunction(Protocol[Keywords, Returned]):
    """The signature that editors and type checkers see for `audit` and `ladder`."""

    def __call__(
        self, data: Any, target: Any = None, *args: Keywords.args, **keywords: Keywords.kwargs
    ) -> Returned: ...


class EstimatorFunction(Protocol[Keywords, Returned]):
    """The signature that editors and type checkers see for `audit_estimator`."""

    def __call__(
        self, estimator: Any, X: Any, y: Any, *args: Keywords.args, **keywords: Keywords.kwargs
    ) -> Returned: ...


def table_function(
    group: Callable[Keywords, Group],
) -> Callable[[Callable[..., Returned]], TableFunction[Keywords, Returned]]:
    """Replace a function's last parameter, `options`, with one keyword for each option."""
    return partial(_with_keywords, group)


def estimator_function(
    group: Callable[Keywords, Group],
) -> Callable[[Callable[..., Returned]], EstimatorFunction[Keywords, Returned]]:
    """Do as `table_function` does, for a function whose first argument is an estimator."""
    return partial(_with_keywords, group)


def _with_keywords(group: Any, function: Callable[..., Any]) -> Any:
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()

    @wraps(function)
    def with_keywords(*arguments: Any, **keywords: Any) -> Any:
        named = {each.name: keywords.pop(each.name) for each in own if each.name in keywords}
        return function(*arguments, **named, options=group.from_keywords(keywords))

    parameters = [*own, *inspect.signature(group).parameters.values()]
    with_keywords.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return with_keywords

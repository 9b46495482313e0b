"""Options that say how the target is fitted."""

from dataclasses import dataclass
from typing import Literal

from honestfit.options.checks import one_of
from honestfit.options.declaration import Options, option


@dataclass(frozen=True, kw_only=True)
class TargetOptions(Options):
    title = "target"

    transform: Literal["log"] | None = option(
        None, "fit the log of the target", "log", one_of("log")
    )

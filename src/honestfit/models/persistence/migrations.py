"""Turning the state in an older model file into one of the current format.

Format 1 is a tree of nodes {"type": class name, "fields": ...}. It left some constants to the code,
so their values in release 0.1.0 are written here, and must never change.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from honestfit.state import StateDict


def migrated(state: StateDict, version: int) -> StateDict:
    """Return a state of format `version` in the current format."""
    return cast(StateDict, _from_format_1(state)) if version == 1 else state


def _from_format_1(node: Any) -> Any:
    """Convert a node and all that it holds, from the leaves up."""
    if isinstance(node, list):
        return [_from_format_1(item) for item in node]
    if not isinstance(node, dict):
        return node
    old = {name: _from_format_1(value) for name, value in node["fields"].items()}
    return _FORMAT_1_TYPES[node["type"]](old)


def _predictor(old: StateDict) -> StateDict:
    scale = {True: "log", False: "original"}[old["log"]]
    unbounded = {"low": -math.inf, "high": math.inf}
    preprocessor = {key: old[key] for key in ("columns", "missing_markers", "encoding")}
    return {
        "name": old["name"],
        "target": {"name": old["target"], "scale": scale, "levels": [], **unbounded},
        "preprocessor": preprocessor | {"choices": []},
        "model": old["model"],
        "intervals": old["noise"],
    }


def _intervals(old: StateDict) -> StateDict:
    return old | {"kind": "conformal", "signed": False, "floor": -math.inf, "code_limit": 3.0}


def _layout(old: StateDict) -> StateDict:
    return old | {"levels": [{"labels": labels} for labels in old["levels"]], "indirect": []}


def _encoding(old: StateDict) -> StateDict:
    pairs = zip(old["frequencies"], old["level_sd"], strict=True)
    categories = [{"frequencies": frequencies, "sd": sd} for frequencies, sd in pairs]
    return old | {"categories": categories, "clamp_sds": 3.5}


def _ranks(old: StateDict) -> list[StateDict]:
    pairs = zip(old["knots"], old["ranks"], strict=True)
    return [{"knots": knots, "ranks": ranks} for knots, ranks in pairs]


def _kernel_basis(old: StateDict) -> StateDict:
    predictors = len(old["encoding"]["layout"]["names"])
    shape = {
        "smooth_cosines": 4,
        "factor_cosines": 6,
        "decay": 1.5,
        "rank_share": 0.6,
        "margin": 0.1,
        "factor_limit": 6.0,
        "most_contrasts": 24,
        "own_curves": predictors <= 128,
        "own_lines": predictors <= 1500,
    }
    multiplied = np.array(old["multiplied"], dtype=np.int64)
    return old | {"cosine_means": old["wave_means"], "multiplied": multiplied, "shape": shape}


def _factors(old: StateDict) -> StateDict:
    kinds = ["linear_bsplines" if kind == "hats" else kind for kind in old["kinds"]]
    return old | {"kinds": kinds, "numbers": [{"knots": knots} for knots in old["knots"]]}


def _block_model(old: StateDict) -> StateDict:
    ranges = {
        key: np.array(old[key], float) for key in ("slopes_range", "products_range", "bounds")
    }
    return old | ranges | {"kind": "tensor_products"}


_FORMAT_1_TYPES: dict[str, Callable[[StateDict], Any]] = {
    "Predictor": _predictor,
    "Noise": _intervals,
    "Layout": _layout,
    "Encoding": _encoding,
    "Inputs": dict,
    "Ranks": _ranks,
    "Design": lambda old: old | {"kind": "interactions"},
    "ColumnModel": lambda old: old | {"kind": "linear"},
    "KernelModel": lambda old: old | {"kind": "dual_linear"},
    "LassoModel": lambda old: old | {"kind": "lasso"},
    "KernelBasis": _kernel_basis,
    "KernelPriorModel": lambda old: old | {"kind": "additive_gaussian_process"},
    "Factors": _factors,
    "Surface": dict,
    "BlockModel": _block_model,
}

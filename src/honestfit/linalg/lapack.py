"""LAPACK routines that numpy lacks, called so that other threads keep running.

scipy's Python wrappers hold the GIL, which would make folds queue. Its Cython interface points
at the same routines, and ctypes releases the GIL. Importing this module costs 0.25 s.
Matrices are float64 or float32, in C order, so LAPACK's upper triangle is our lower one.
"""

import ctypes
import functools
from contextlib import nullcontext
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack

from honestfit.arrays import Bools, Floats
from honestfit.runtime.threads import serial_blas

# scipy's BLAS has threads of its own. For a tenth of a second after any call, each library's idle
# threads spin and starve the other's, so only long calls may wake them.
_WORTH_THREADS = 1800  # rows

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@functools.cache
def _routine(name: str, arguments: int) -> Any:
    capsule = cython_lapack.__pyx_capi__[name]
    address = _capsule_pointer(capsule, _capsule_name(capsule))
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)


def _call(name: str, *arguments: bytes | int | Floats) -> None:
    """Call a routine. `name` lacks LAPACK's first letter, which the arrays' precision gives."""
    dtype = next(value.dtype for value in arguments if isinstance(value, np.ndarray))
    name, status = {8: "d", 4: "s"}[dtype.itemsize] + name, ctypes.c_int()
    pointers: list[Any] = []
    for value in arguments:
        if isinstance(value, np.ndarray):
            assert value.dtype == dtype and value.flags.c_contiguous
            pointers.append(value.ctypes.data)
        else:
            pointers.append(
                value if isinstance(value, bytes) else ctypes.byref(ctypes.c_int(value))
            )
    size = next(value for value in arguments if isinstance(value, int))
    with serial_blas() if size < _WORTH_THREADS else nullcontext():
        _routine(name, len(pointers) + 1)(*pointers, ctypes.byref(status))
    if status.value:
        raise np.linalg.LinAlgError(f"{name} failed with status {status.value}")


def _above_diagonal(size: int) -> Bools:
    """Return a mask of the upper triangle, as a view of one row so that no square is built."""
    flags = np.arange(2 * size) >= size
    return np.ndarray((size, size), bool, flags, offset=size - 1, strides=(-1, 1))


def cholesky(matrix: Floats) -> Floats:
    """Overwrite the lower triangle with L, where L Lᵀ = matrix. The upper is left as it was."""
    _call("potrf", b"U", len(matrix), matrix, len(matrix))
    return matrix


def cholesky_solve(factor: Floats, values: Floats) -> Floats:
    """Apply matrix⁻¹ to a vector, or to each row of a (k, n) array."""
    solution, size = np.array(values, dtype=np.float64, order="C"), len(factor)
    _call("potrs", b"U", size, solution.size // size, factor, size, solution, size)
    return solution


def reciprocal_condition(factor: Floats, norm: float) -> float:
    """Estimate 1 / condition number of a factorised matrix, from its largest absolute row sum."""
    size, estimate = len(factor), np.zeros(1)
    if np.isfinite(norm):
        scratch = np.empty(3 * size), np.empty(size)
        _call("pocon", b"U", size, factor, size, np.array([norm]), estimate, *scratch)
    return float(estimate[0])


def invert_factor(factor: Floats) -> Floats:
    """Overwrite L with L⁻¹, and the upper triangle with zeros."""
    _call("trtri", b"U", b"N", len(factor), factor, len(factor))
    np.copyto(factor, 0.0, where=_above_diagonal(len(factor)))
    return factor


def cholesky_inverse(factor: Floats) -> Floats:
    """Overwrite L with the whole of matrix⁻¹."""
    _call("potri", b"U", len(factor), factor, len(factor))
    np.copyto(factor, factor.T.copy(), where=_above_diagonal(len(factor)))
    return factor


def tridiagonalise(matrix: Floats) -> tuple[Floats, Floats]:
    """Return the diagonal and off-diagonal of QᵀAQ, where Q keeps the first axis.

    This destroys `matrix`.
    """
    size = len(matrix)
    diagonal, beside, factors = np.empty((3, size), matrix.dtype)
    scratch = np.empty(32 * size, matrix.dtype)
    _call("sytrd", b"L", size, matrix, size, diagonal, beside, factors, scratch, len(scratch))
    return diagonal.astype(np.float64), beside[:-1].astype(np.float64)

"""Turns users' arrays into the memory that the library reads, with a copy only where there must be one."""

import ctypes
import math
import numbers
import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._library import DENSE, SPARSE, finish, library

Floats = NDArray[np.float64]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)

_SMALL = 1 << 23  # elements: a copy for which it is not worth asking if there is room
_borrow, _address_of = (ctypes.c_char * 0).from_buffer, ctypes.addressof


def address(array: NDArray[Any]) -> int:
    try:
        return _address_of(_borrow(array))  # several times as fast as the usual way
    except TypeError:  # it is read-only
        return array.ctypes.data


def _plain(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    return np.require(array, dtype, ("C_CONTIGUOUS", "ALIGNED"))


def admit(rows: int, cols: int, size: int, sparse: bool = False) -> None:
    """Raises if so many float64 cannot be had, or would be had in vain."""
    if size > _SMALL:
        finish(library().matrixgame_admit(rows, cols, sparse, 8.0 * size))


def is_sparse(value: object) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")
    return scipy_sparse is not None and bool(scipy_sparse.issparse(value))


def real(name: str, value: Any) -> NDArray[Any]:
    """Views a value as an array of real numbers, of any type and layout."""
    if type(value) is not np.ndarray:
        torch, masked = sys.modules.get("torch"), sys.modules.get("numpy.ma")
        if torch and isinstance(value, torch.Tensor):
            narrow = value.is_floating_point() and value.element_size() < 4  # NumPy lacks bfloat16
            value = (value.float() if narrow else value).numpy(force=True)
        elif masked and masked.is_masked(value):
            raise ValueError(f"{name} has masked entries: fill them in, or leave out their rows or columns")
        elif is_sparse(value):
            raise TypeError(f"{name} must be dense: a sparse game is solved alone, and without rank")
        elif isinstance(value, str):
            raise TypeError(f"{name} must hold real numbers: for a game string or a file, use solve_tree")
    array = np.asarray(value)
    if array.dtype.kind == "f" or np.can_cast(array.dtype, FLOAT64):
        return array
    if array.dtype.kind == "O" and all(isinstance(x, numbers.Real) for x in array.flat):  # such as fractions
        return array
    raise TypeError(f"{name} must hold real numbers, not {array.dtype if array.ndim else type(value).__name__}")


def dense(name: str, value: Any, most_axes: int = 3, double: bool = False) -> NDArray[Any]:
    """Returns aligned, native floats in C order: float32 if they were, unless double is set."""
    array = value if type(value) is np.ndarray else real(name, value)
    if not 2 <= array.ndim <= most_axes:
        wanted = "[rows, cols] or [games, rows, cols]" if most_axes == 3 else "one matrix"
        raise ValueError(f"{name} has shape {array.shape}: it must be {wanted}")
    dtype, flags = array.dtype, array.flags
    if (dtype is FLOAT64 or (dtype is FLOAT32 and not double)) and flags.c_contiguous and flags.aligned:
        return array
    single = dtype.type is np.float32 and not double
    admit(array.shape[-2], array.shape[-1], array.size)
    return _plain(real(name, array), FLOAT32 if single else FLOAT64)


def dense_struct(array: NDArray[Any]) -> bytes:
    shape = array.shape
    return DENSE.pack(address(array), shape[0] if len(shape) == 3 else 1, shape[-2], shape[-1], array.itemsize)


def sparse_struct(name: str, matrix: Any) -> tuple[bytes, object]:
    """Returns a matrixgame_sparse, and the memory that it points to."""
    if len(matrix.shape) != 2:
        raise ValueError(f"{name} has shape {matrix.shape}: a sparse game must be one matrix")
    rows, cols = matrix.shape
    admit(rows, cols, rows + cols, sparse=True)
    compressed = matrix.tocsr()
    starts = _plain(compressed.indptr, np.int64)
    entries = int(starts[-1])
    columns = _plain(compressed.indices[:entries], np.int32)
    values = _plain(real(name, compressed.data[:entries]), FLOAT64)
    if (starts.shape, columns.shape, values.shape) != ((rows + 1,), (entries,), (entries,)):
        raise ValueError(f"{name}'s indptr, indices and data do not agree")
    packed = SPARSE.pack(address(starts), address(columns), address(values), rows, cols, entries)
    return packed, (starts, columns, values)


def strategies(name: str, value: Any, shape: tuple[int, ...]) -> Floats:
    """Takes one strategy for each game, or one for all of them."""
    array = real(name, value)
    if array.shape not in (shape, shape[-1:]):
        raise ValueError(f"{name} has shape {array.shape}, and the games need {shape}")
    admit(1, 1, math.prod(shape))
    return _plain(np.broadcast_to(array, shape), FLOAT64)

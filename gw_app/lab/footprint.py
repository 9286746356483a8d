"""How much memory a value keeps alive, and how to hand freed memory back to the system."""

import ctypes
import gc
import sys
from dataclasses import dataclass, field
from types import FrameType, FunctionType, ModuleType

import numpy as np
import pyarrow as pa

Buffer = tuple[int, int]  # its address and its size
SHAREABLE = 2**16  # smaller buffers are counted for each value that holds them
SAMPLED_OBJECTS = 200  # of an array of Python objects
M_ARENA_MAX = -8  # from glibc's malloc.h
_CONTAINERS = ("gw_app", "pandas", "builtins", "collections", "functools", "cachetools")


@dataclass
class Footprint:
    """Large buffers are listed, so that those which several values share count once."""

    buffers: set[Buffer] = field(default_factory=set)
    rest: int = 0

    def add(self, address: int, size: int) -> None:
        if size >= SHAREABLE:
            self.buffers.add((address, size))
        else:
            self.rest += size


def footprint(*values: object) -> Footprint:
    """Follows every reference, so that a result which points at a table counts that table too."""
    found, waiting, seen = Footprint(), list(values), dict[int, object]()
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, type | ModuleType | FrameType):
            continue
        seen[id(value)] = value
        if isinstance(value, np.ndarray):
            if isinstance(value.base, np.ndarray):
                waiting.append(value.base)
            else:
                found.add(value.ctypes.data, _array_bytes(value))
        elif isinstance(value, pa.ChunkedArray):
            for buffer in filter(None, (buffer for chunk in value.chunks for buffer in chunk.buffers())):
                found.add(buffer.address, buffer.size)
        elif isinstance(value, FunctionType):
            waiting += value.__closure__ or ()
        elif (package := type(value).__module__.partition(".")[0]) in _CONTAINERS:
            found.rest += sys.getsizeof(value) if package == "builtins" else object.__sizeof__(value)
            waiting += gc.get_referents(value)
    return found


def _array_bytes(array: np.ndarray) -> int:
    if array.dtype != object or not array.size:
        return array.nbytes
    some = array.flat[:: 1 + array.size // SAMPLED_OBJECTS]
    return array.nbytes + array.size * sum(map(sys.getsizeof, some)) // len(some)


def _glibc() -> ctypes.CDLL | None:
    library = ctypes.CDLL(None) if sys.platform == "linux" else None
    return library if hasattr(library, "malloc_trim") else None


def share_one_heap() -> None:
    """Call before any thread starts. Otherwise glibc gives each a heap, whose freed memory no other can use."""
    if library := _glibc():
        library.mallopt(M_ARENA_MAX, 1)


def give_back() -> None:
    """Allocators keep freed memory for later, where it would count against no budget."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if library := _glibc():
        library.malloc_trim(0)

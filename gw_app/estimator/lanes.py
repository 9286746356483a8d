"""Vector registers for Numba code.

The compiler vectorizes one loop at a time. Keeping sums in registers across two nested loops,
which halves the cost of a pass, needs the vectors spelled out.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from gw_app.common.arrays import Floats

LANES = 8 if binding.get_host_cpu_features().get("avx512f") else 4
LINE = 8  # values in a cache line


def compiled(function: Callable[..., Any]) -> Any:
    """A serial kernel that releases the GIL. Its machine code is kept on disk, if any folder can be written."""
    # Infinities mark padding, so the "no infinities" assumption stays off.
    fast = {"contract", "reassoc", "nsz", "arcp", "nnan"}
    kernel = njit(forceinline=True, nogil=True, fastmath=fast, error_model="numpy")(function)
    with suppress(RuntimeError):
        kernel.enable_caching()
    return kernel


_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_WORD = ir.IntType(32)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _call(builder: Any, name: str, result: Any, arguments: list[Any], **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


@intrinsic
def _load(_: Any, array: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(builder.bitcast(_address(context, builder, *call), _VECTOR.as_pointer()), align=8)

    return _lanes(array, types.intp), generate


@intrinsic
def _store(_: Any, array: Any, _index: Any, _value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())
        builder.store(arguments[2], target, align=8)

    return types.void(array, types.intp, _lanes), generate


@intrinsic
def _prefetch(_: Any, array: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> None:
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [_address(context, builder, *call), *map(_WORD, (0, 2, 1))])

    return types.void(array, types.intp), generate


@intrinsic
def _spread(_: Any, _value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _WORD(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_WORD, LANES)([0] * LANES))

    return _lanes(types.float64), generate


@intrinsic
def _fma(_: Any, _a: Any, _b: Any, _c: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f64", _VECTOR, list(arguments))

    return _lanes(_lanes, _lanes, _lanes), generate


@intrinsic
def _float_from_bits(_: Any, _bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.DoubleType())

    return types.float64(types.int64), generate


@intrinsic
def _bits_of(_: Any, _value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.IntType(64))

    return types.int64(types.float64), generate


@intrinsic
def _bit_mask(_: Any, array: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        kind = ir.VectorType(ir.IntType(8), 64)
        flags = builder.load(builder.bitcast(_address(context, builder, *call), kind.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", flags, kind(None)), ir.IntType(64))

    return types.int64(array, types.intp), generate


# Compiled code calls these without their first argument, which a type checker cannot know.
load: Any = _load  # (array, flat index) -> vector
store: Any = _store  # (array, flat index, vector)
prefetch: Any = _prefetch  # (array, flat index); harmless past the array's end
spread: Any = _spread  # (number) -> vector
fma: Any = _fma  # (a, b, c) -> a * b + c
float_from_bits: Any = _float_from_bits
bits_of: Any = _bits_of
bit_mask: Any = _bit_mask  # (bytes, index) -> a bit for each of the next 64 that is not zero


@compiled
def aligned(size: int) -> Floats:
    """Zeros that start on a cache line: loads that straddle two lines cost double."""
    spare = np.zeros(size + LINE)
    skip = -(np.int64(spare.ctypes.data) // 8) % LINE
    return spare[skip : skip + size]

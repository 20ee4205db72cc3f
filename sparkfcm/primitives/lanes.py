"""Sixteen floats at a time, for kernels.

Our rows are short (one float a label), and LLVM's own vectorizer spends longer entering such a
loop than running it. So rows are padded to whole `LANES`, and kernels step through them with
`load`, `store`, `+ - *` and the few functions here. LLVM maps these to the processor's SIMD.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from sparkfcm.primitives.kernel import cgutils, inline

LANES = 16

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_CACHE_LINE, _LARGE_PAGE = 64, 2**21

# An intrinsic's first parameter is numba's, so its declared signature is not its callers'.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


def padded(width: int) -> int:
    """Round a row's width up to whole lanes."""
    return -(-width // LANES) * LANES


def aligned_zeros(rows: int, width: int) -> np.ndarray:
    """Make a float32 matrix that starts on a cache line, so that no load straddles two."""
    return _zeros(rows, width, _CACHE_LINE, spare=_CACHE_LINE)


def table_zeros(rows: int, width: int) -> np.ndarray:
    """`aligned_zeros` in the system's large pages, where a random row is found sooner.

    NumPy asks for those only from 4 MB on, which is too much to spend on a tiny table.
    """
    if rows * width < 2**16:
        return aligned_zeros(rows, width)
    return _zeros(rows, width, _LARGE_PAGE, spare=2 * _LARGE_PAGE)


def _zeros(rows: int, width: int, boundary: int, *, spare: int) -> np.ndarray:
    memory = np.zeros(rows * width + spare // 4, np.float32)
    skip = -memory.ctypes.data % boundary // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _address(
    context: Any, builder: Any, signature: Any, args: Any, *, checked: bool = True
) -> tuple[Any, Any]:
    """Point at `matrix[row, column]`, the first three arguments. Returns (pointer, pointee)."""
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, args[0])
    row, column = (context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2))

    def point(*index: Any, check: bool) -> Any:
        return cgutils.get_item_pointer(
            context, builder, kind, matrix, index[: kind.ndim], boundscheck=check
        )

    if checked and context.enable_boundscheck:
        point(row, builder.add(column, column.type(LANES - 1)), check=True)
    pointee = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(point(row, column, check=False), pointee.as_pointer()), pointee


def _call(builder: Any, name: str, result: Any, *args: Any, flags: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, args, fastmath=("reassoc", "afn", *flags))


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]` of a float32 or int8 matrix, as floats."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, pointee = _address(context, builder, signature, args)
        values = builder.load(pointer, typ=pointee, align=1)
        return values if matrix.dtype == types.float32 else builder.sitofp(values, _FLOATS)

    return _LANES(matrix, row, column), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    """`matrix[row, column : column + LANES] = values`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args)[0], align=1)

    return types.void(matrix, row, column, values), emit


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to bring `matrix[row, column]` into the cache, without waiting for it.

    Any index is safe. For an array of one dimension, `column` is ignored.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _address(context, builder, signature, args, checked=False)[0]
        pointer = builder.bitcast(pointer, ir.IntType(8).as_pointer())
        read, keep_near, data = map(ir.IntType(32), (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, read.type, read.type, read.type])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, read, keep_near, data])

    return types.void(matrix, row, column), emit


@intrinsic
def loops_are_short(_: Any) -> Any:
    """Tell LLVM not to unroll the calling kernel's loops, which would cost more than it saves."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.void(), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = context.cast(builder, args[0], number, types.float32)
        first = builder.insert_element(_FLOATS(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(number), emit


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        return _call(builder, name, ir.FloatType(), ir.FloatType()(-0.0), args[0])

    return types.float32(values), emit


@intrinsic
def largest(_: Any, values: Any) -> Any:
    """The highest of the lanes, none of which is NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{LANES}f32"
        return _call(builder, name, ir.FloatType(), args[0], flags=("nnan", "nsz"))

    return types.float32(values), emit


@intrinsic
def totals(_: Any, four_by_four: Any) -> Any:
    """The sum of each of sixteen values, as the lanes of one: far fewer steps than `total`s."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fours = cgutils.unpack_tuple(builder, args[0])
        values = [value for four in fours for value in cgutils.unpack_tuple(builder, four)]
        indices = ir.VectorType(ir.IntType(32), LANES)
        even, odd = (indices(list(range(start, 2 * LANES, 2))) for start in (0, 1))
        while len(values) > 1:
            values = [
                builder.fadd(builder.shuffle_vector(a, b, even), builder.shuffle_vector(a, b, odd))
                for a, b in zip(values[::2], values[1::2], strict=True)
            ]
        return values[0]

    return _LANES(four_by_four), emit


@intrinsic
def inverse_root(_: Any, values: Any) -> Any:
    """1 / √x in each lane. LLVM may refine the processor's estimate, which is far quicker."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loose = ("arcp", "contract", "ninf")
        root = _call(builder, f"llvm.sqrt.v{LANES}f32", _FLOATS, args[0], flags=loose)
        return builder.fdiv(_FLOATS([1.0] * LANES), root, flags=("afn", *loose))

    return _LANES(values), emit


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if left < right else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args[:2]), *args[2:])

    return _LANES(left, right, then, otherwise), emit


@intrinsic
def any_less(_: Any, left: Any, right: Any) -> Any:
    """Whether `left < right` in some lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(LANES))
        return cgutils.is_not_null(builder, mask)

    return types.boolean(left, right), emit


@inline
def at_least(values: Any, floor: Any) -> Any:
    return if_less(values, floor, floor, values)


@inline
def exponential(x: Any) -> Any:
    """e^x for x ≤ 0, to within 1e-5: a series for e^(x/32), squared five times."""
    x = at_least(x, splat(-30)) * splat(1 / 32)
    series = splat(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * x + splat(coefficient)
    for _ in range(5):
        series *= series
    return series


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=("contract",))

    def result_type(_: Any) -> Callable[..., Any]:
        return lambda left, right: _LANES if left == right == _LANES else None

    for symbol in operators:
        type_callable(symbol)(result_type)
        lower_builtin(symbol, _Lanes, _Lanes)(emit)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)

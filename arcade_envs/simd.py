"""Byte operations on whole vector registers, for Numba kernels.

LLVM vectorises long loops by itself, but spends most of a short one, such as the 81 cells of a board,
in the scalar remainder. This is portable LLVM code, which it fits to the processor at hand.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from arcade_envs.jit import inline

_LANES = 32
_VECTOR = ir.VectorType(ir.IntType(8), _LANES)


@inline
def mark_equal(source: np.ndarray, code: int, target: np.ndarray) -> None:
    """`target.flat[:len(source)] = source == code`, for contiguous arrays of bytes."""
    size = len(source)
    if size < _LANES:
        for index in range(size):
            target.flat[index] = source[index] == code
        return
    for start in range(0, size - _LANES, _LANES):
        _mark_vector(source, code, target, start)
    _mark_vector(source, code, target, size - _LANES)  # overlaps the one before, in place of a remainder


@intrinsic
def _mark_vector(typing_context: Any, source: Any, code: Any, target: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def vector_at(argument: int) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, values[argument])
            if context.enable_boundscheck:
                for lane in (0, _LANES - 1):
                    index = builder.add(values[3], values[3].type(lane))
                    cgutils.do_boundscheck(context, builder, index, array.nitems)
            return builder.bitcast(builder.gep(array.data, [values[3]]), _VECTOR.as_pointer())

        first_lane = builder.insert_element(_VECTOR(None), values[1], ir.IntType(32)(0))
        codes = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), _LANES)(None))
        equal = builder.icmp_unsigned("==", builder.load(vector_at(0), align=1), codes)
        builder.store(builder.zext(equal, _VECTOR), vector_at(2), align=1)

    return types.void(source, types.int8, target, types.intp), generate

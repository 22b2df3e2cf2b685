"""The one vector instruction that kernels need and that Numba's compiler does not find by itself."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir

from hornbeam.runtime.jit import IS_COMPILED


def _add_four(table: np.ndarray, row: int, amounts: tuple[float, float, float, float]) -> None:
    """Add to one row of a contiguous float64 table of four columns."""
    table[row] += amounts


def _add_four_at_once(typing_context: Any, table: Any, row: Any, amounts: Any) -> Any:
    """The same in one addition and one store. LLVM splits them for a processor that has no such vectors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type = ir.VectorType(ir.DoubleType(), 4)
        cells = context.make_array(table)(context, builder, arguments[0]).data
        place = builder.gep(builder.bitcast(cells, vector_type.as_pointer()), [arguments[1]])
        vector = vector_type(None)
        for k in range(4):
            vector = builder.insert_element(vector, builder.extract_value(arguments[2], k), ir.IntType(32)(k))
        builder.store(builder.fadd(builder.load(place, align=8), vector), place, align=8)
        return context.get_dummy_value()

    return numba.void(table, numba.int64, amounts), generate


add_four: Any = numba.extending.intrinsic(_add_four_at_once) if IS_COMPILED else _add_four

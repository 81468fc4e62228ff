"""JAX's values as a program takes and gives them."""

import weakref
from typing import Any

import jax
import numpy as np

from ._error import refusal
from ._program import Buffer, Program
from ._shape import Array


def _is_key(aval: Any) -> bool:
    return bool(jax.dtypes.issubdtype(aval.dtype, jax.dtypes.prng_key))


def can_be_buffer(aval: Any) -> bool:
    """A buffer has only HLO's types, which know neither keys nor the tangents of integers."""
    return not _is_key(aval) and aval.dtype != jax.dtypes.float0


def check_arguments(leaves: list[Any], place: str) -> None:
    """Refuses what JAX can trace, but a program cannot take."""
    for leaf in leaves:
        if isinstance(leaf, jax.ShapeDtypeStruct):
            raise refusal(place, "an argument is only a shape",
                          "pass arrays, or call .estimate(...) for the time alone")
        if isinstance(leaf, jax.Ref):
            raise refusal(place, "an argument is a mutable reference",
                          "pass an array, donate it, and return its new value", "UNIMPLEMENTED")


def to_host(value: Any, aval: Any) -> Array:
    if _is_key(aval):
        return np.asarray(jax.random.key_data(value))
    if aval.dtype == jax.dtypes.float0:
        return np.zeros(aval.shape, bool)
    return np.asarray(value, aval.dtype)


def to_jax(value: Array, aval: Any) -> Any:
    if _is_key(aval):
        impl = jax.random.key_impl(jax.numpy.zeros((), aval.dtype))
        return jax.random.wrap_key_data(value, impl=impl)
    if aval.dtype == jax.dtypes.float0:
        return np.zeros(aval.shape, aval.dtype)
    array = jax.device_put(value)
    if not aval.weak_type:
        return array
    # Else a Python number that goes round a loop would come back as a new signature.
    return jax.lax.convert_element_type_p.bind(array, new_dtype=aval.dtype, weak_type=True,
                                               sharding=None)


class Placements:
    """For each of a program's arguments, the buffer of the `jax.Array` that it last had.

    Such an array never changes, so weights are placed once. The buffer goes when its array does.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._placed: dict[int, tuple[weakref.ref[Any], list[Buffer]]] = {}

    def argument(self, number: int, value: Any, aval: Any) -> Array | Buffer:
        if isinstance(value, Buffer):
            return value
        lasts = isinstance(value, jax.Array) and number not in self._program.donated
        if not lasts or value.is_deleted():
            return to_host(value, aval)
        if (last := self._placed.get(number)) is not None and last[0]() is value:
            return last[1][0]
        held = [self._program.put(number, to_host(value, aval))]
        self._placed[number] = weakref.ref(value, lambda _: held.clear()), held
        return held[0]

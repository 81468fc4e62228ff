"""The one table from ATen's operators to HLO. The modules in `_operators` fill it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import torch

from ._hlo import Builder, Value

TYPES = {
    torch.bool: "pred", torch.int8: "s8", torch.int16: "s16", torch.int32: "s32",
    torch.int64: "s64", torch.uint8: "u8", torch.uint16: "u16", torch.uint32: "u32",
    torch.uint64: "u64", torch.float16: "f16", torch.bfloat16: "bf16", torch.float32: "f32",
    torch.float64: "f64", torch.complex64: "c64", torch.complex128: "c128",
}
DTYPES = {type: dtype for dtype, type in TYPES.items()}


class Call(NamedTuple):
    """What a rule takes ahead of its operator's own arguments."""

    builder: Builder
    type: str  # Of the first result. Each result is converted to its type afterwards.
    example: Any = None  # What tracing knows of the first argument.


class Unsupported(Exception):
    """A rule raises it, with the cause, for a use of its operator that it cannot translate."""


Rule = TypeVar("Rule", bound=Callable[..., Any])

# By the operator's name, which stands for all its overloads.
RULES: dict[str, Callable[..., Any]] = {}


def rule(*names: str) -> Callable[[Rule], Rule]:
    """A name without a namespace is ATen's."""
    def register(function: Rule) -> Rule:
        RULES.update({name if "::" in name else f"aten::{name}": function for name in names})
        return function

    return register


def axis(x: Value, dim: int) -> int:
    return dim % max(x.rank, 1)


def axes(x: Value, dims: int | Iterable[int] | None) -> list[int]:
    """None, like an empty list, stands for all."""
    listed = [dims] if isinstance(dims, int) else list(dims or range(x.rank))
    return sorted(axis(x, dim) for dim in listed) if x.rank else []

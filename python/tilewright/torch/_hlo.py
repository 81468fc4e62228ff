"""Writes a module of HLO text, one instruction at a time."""

import itertools
import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

Dims = tuple[int, ...]
Number = bool | int | float | complex

_COMPARISONS = {"EQ", "NE", "LT", "LE", "GT", "GE"}


def braced(numbers: Iterable[object]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def is_float(type: str) -> bool:
    return type[0] in "fb"


def extremes(type: str) -> tuple[Number, Number]:
    if type == "pred" or is_float(type):
        return (False, True) if type == "pred" else (-math.inf, math.inf)
    bits = int(type[1:])
    return (0, 2**bits - 1) if type[0] == "u" else (-2**(bits - 1), 2**(bits - 1) - 1)


@dataclass(frozen=True, eq=False)
class Value:
    builder: "Builder"
    name: str
    type: str
    dims: Dims
    reshaped_from: "Value | None" = None
    repeats: "Value | None" = None  # What it is an expansion of.

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def shape(self) -> str:
        return f"{self.type}[{','.join(map(str, self.dims))}]"

    def apply(self, opcode: str, *others: "Value | Number") -> "Value":
        """An elementwise instruction, or a comparison. The others are broadcast to suit."""
        operands = self.builder.alike(self, *others)
        if opcode in _COMPARISONS:
            return self.builder.add("compare", "pred", operands[0].dims, operands, direction=opcode)
        return self.builder.add(opcode, self.type, operands[0].dims, operands)

    def __add__(self, other: "Value | Number") -> "Value":
        return self.apply("add", other)

    def __sub__(self, other: "Value | Number") -> "Value":
        return self.apply("subtract", other)

    def __mul__(self, other: "Value | Number") -> "Value":
        return self.apply("multiply", other)

    def __truediv__(self, other: "Value | Number") -> "Value":
        return self.apply("divide", other)

    def select(self, on_true: "Value | Number", on_false: "Value | Number") -> "Value":
        """By this predicate. One of the two must be a value."""
        both = self.builder.alike(on_true, on_false)
        dims = broadcast_dims(self.dims, both[0].dims)
        return self.builder.add("select", both[0].type, dims,
                                [x.expand(dims) for x in (self, *both)])

    def to(self, type: str) -> "Value":
        if type == self.type:
            return self
        return self.apply("NE", 0) if type == "pred" else self.builder.add(
            "convert", type, self.dims, [self])

    def widened(self) -> "Value":
        """As PyTorch computes with narrow floats."""
        return self.to("f32") if is_float(self.type) and self.type != "f64" else self

    def reshape(self, dims: Iterable[int]) -> "Value":
        dims = tuple(dims)
        source = self.reshaped_from or self
        if dims in (source.dims, self.dims):
            return source if dims == source.dims else self
        made = self.builder.add("reshape", self.type, dims, [source])
        return Value(self.builder, made.name, self.type, dims, source)

    def transpose(self, order: Sequence[int]) -> "Value":
        if list(order) == list(range(self.rank)):
            return self
        # Kernels fuse better if what a reshape has merged stays apart.
        parts = _common_factors(self.dims, (self.reshaped_from or self).dims)
        if parts and max(map(len, parts)) > 1:
            firsts = [0, *itertools.accumulate(map(len, parts))]
            apart = self.reshape(itertools.chain(*parts))
            apart = replace(apart, reshaped_from=None).transpose(
                [d for whole in order for d in range(firsts[whole], firsts[whole + 1])])
            return apart.reshape(self.dims[d] for d in order)
        self.builder.lay_out(self, order)
        return self.builder.add("transpose", self.type, [self.dims[d] for d in order], [self],
                                dimensions=braced(order))

    def broadcast(self, dims: Iterable[int], places: Iterable[int]) -> "Value":
        """Each dimension goes to its place, and is stretched if it is of size 1."""
        dims = tuple(dims)
        kept = [(size, place) for size, place in zip(self.dims, places) if size == dims[place]]
        if dims == self.dims:
            return self
        return self.builder.add("broadcast", self.type, dims, [self.reshape(n for n, _ in kept)],
                                dimensions=braced(place for _, place in kept))

    def expand(self, dims: Sequence[int]) -> "Value":
        expanded = self.broadcast(dims, range(len(dims) - self.rank, len(dims)))
        return expanded if expanded is self else replace(expanded, repeats=self)

    def slice(self, dim: int, start: int, limit: int, step: int = 1) -> "Value":
        if (start, limit, step) == (0, self.dims[dim], 1):
            return self
        ranges = [range(start, limit, step) if d == dim else range(size)
                  for d, size in enumerate(self.dims)]
        return self.builder.add("slice", self.type, map(len, ranges), [self],
                                slice=braced(f"[{r.start}:{r.stop}:{r.step}]" for r in ranges))

    def pad(self, value: Number, edges: Sequence[tuple[int, int, int]]) -> "Value":
        """Each dimension has its low, high and interior padding."""
        if not any(map(any, edges)):
            return self
        dims = [size + low + high + max(size - 1, 0) * inner
                for size, (low, high, inner) in zip(self.dims, edges)]
        return self.builder.add("pad", self.type, dims,
                                [self, self.builder.full(self.type, (), value)],
                                padding="x".join("_".join(map(str, edge)) for edge in edges))

    def reduce(self, opcode: str, dims: Iterable[int], keep: bool = False) -> "Value":
        dims = sorted(dims)
        least, most = extremes(self.type)
        initial = {"maximum": least, "minimum": most, "multiply": 1, "and": True}.get(opcode, 0)
        reduced = self.builder.add(
            "reduce", self.type, (n for d, n in enumerate(self.dims) if d not in dims),
            [self, self.builder.full(self.type, (), initial)], dimensions=braced(dims),
            to_apply=self.builder.combiner(opcode, self.type))
        with_ones = (1 if d in dims else n for d, n in enumerate(self.dims))
        return reduced.reshape(with_ones) if keep else reduced

    def dot(self, other: "Value", batch: int, contracted: tuple[int, int],
            type: str = "") -> "Value":
        """The first `batch` dimensions of the two go together."""
        dims = [n for d, n in enumerate(self.dims) if d != contracted[0]]
        dims += [n for d, n in enumerate(other.dims) if d >= batch and d != contracted[1]]
        return self.builder.add(
            "dot", type or self.type, dims, [self, other], lhs_batch_dims=braced(range(batch)),
            rhs_batch_dims=braced(range(batch)), lhs_contracting_dims=braced(contracted[:1]),
            rhs_contracting_dims=braced(contracted[1:]))


def _common_factors(dims: Dims, others: Dims) -> list[list[int]] | None:
    """Each of `dims`, cut wherever one of `others` ends. None if the two do not nest."""
    if 0 in dims:
        return None
    ends = {1, *itertools.accumulate(others, operator.mul)}
    parts = []
    for before, size in zip([1, *itertools.accumulate(dims, operator.mul)], dims):
        cuts = [before, *sorted(end for end in ends if before < end < before * size), before * size]
        if any(later % earlier for earlier, later in itertools.pairwise(cuts)):
            return None
        parts.append([later // earlier for earlier, later in itertools.pairwise(cuts)])
    return parts


def broadcast_dims(*shapes: Dims) -> Dims:
    columns = itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)
    return tuple(next((n for n in sizes if n != 1), 1) for sizes in columns)[::-1]


def _spell(type: str, number: Number) -> str:
    if type == "pred":
        return "true" if number else "false"
    if type[0] == "c":
        return f"({complex(number).real!r}, {complex(number).imag!r})"
    if is_float(type):
        return repr(float(number.real))
    least, most = (int(limit.real) for limit in extremes(type))
    return str((int(number.real) - least) % (most - least + 1) + least)  # PyTorch wraps too.


@dataclass
class Builder:
    """One computation, and the text of those that it calls."""

    names: "itertools.count[int]" = field(default_factory=itertools.count)
    callees: dict[str, str] = field(default_factory=dict)
    metadata: str = ""  # For the instructions that follow.
    parameters: list[Value] = field(default_factory=list)
    _orders: dict[str, Sequence[int]] = field(default_factory=dict)
    _parameter_metadata: list[str] = field(default_factory=list)
    _lines: list[str] = field(default_factory=list)

    def parameter(self, type: str, dims: Iterable[int], label: str = "") -> Value:
        name = re.sub(r"\W", "_", label, flags=re.ASCII)
        self.parameters.append(Value(self, f"p{next(self.names)}_{name}".rstrip("_"), type,
                                     tuple(dims)))
        self._parameter_metadata.append(f", metadata={{op_name={quoted(label)}}}" if label else "")
        return self.parameters[-1]

    def lay_out(self, value: Value, order: Sequence[int]) -> None:
        """The host may place an argument in any order at no cost, so its first use chooses."""
        self._orders.setdefault(value.name, order)

    def add(self, opcode: str, type: str, dims: Iterable[int], operands: Sequence[Value],
            **attributes: object) -> Value:
        value = Value(self, f"{opcode}.{next(self.names)}", type, tuple(dims))
        self._write(value.name, value.shape, opcode, operands, attributes)
        return value

    def add_tuple(self, opcode: str, shapes: Sequence[tuple[str, Dims]], operands: Sequence[Value],
                  **attributes: object) -> list[Value]:
        """An instruction with several results."""
        whole = Value(self, f"{opcode}.{next(self.names)}", "tuple", ())
        spelt = ", ".join(Value(self, "", type, dims).shape for type, dims in shapes)
        self._write(whole.name, f"({spelt})", opcode, operands, attributes)
        return [self.add("get-tuple-element", type, dims, [whole], index=i)
                for i, (type, dims) in enumerate(shapes)]

    def full(self, type: str, dims: Iterable[int], number: Number) -> Value:
        if is_float(type) and type != "f64" and 0x7fff < abs(number) < math.inf:
            return self._rounded(type, number).expand(tuple(dims))
        scalar = Value(self, f"constant.{next(self.names)}", type, ())
        self._lines.append(f"{scalar.name} = {scalar.shape} constant({_spell(type, number)})")
        return scalar.expand(tuple(dims))

    def _rounded(self, type: str, number: Number) -> Value:
        """The text refuses a constant that overflows, where PyTorch makes it infinite."""
        return self.full("f64", (), number).to(type)

    def iota(self, type: str, dims: Iterable[int], dim: int) -> Value:
        return self.add("iota", type, dims, [], iota_dimension=dim)

    def alike(self, *operands: Value | Number) -> list[Value]:
        """With one shape. Numbers take the type of the first value."""
        values = [x for x in operands if isinstance(x, Value)]
        dims = broadcast_dims(*(x.dims for x in values))
        return [x.expand(dims) if isinstance(x, Value) else self.full(values[0].type, dims, x)
                for x in operands]

    def formula(self, name: str, types: Sequence[str], body: Callable[..., Sequence[Value]]) -> str:
        """A computation on scalars, for which the name and the types stand."""
        name = "_".join([name, *types])
        if name not in self.callees:
            inner = Builder(self.names)
            results = body(*(inner.parameter(type, ()) for type in types))
            self.callees[name] = inner.text(name, results, len(results) > 1)
        return name

    def combiner(self, opcode: str, type: str) -> str:
        return self.formula(opcode, [type] * 2, lambda a, b: [a.apply(opcode, b)])

    def text(self, name: str, results: Sequence[Value], as_tuple: bool) -> str:
        lines = []
        for number, value in enumerate(self.parameters):
            order = self._orders.get(value.name, range(value.rank))
            layout = braced(reversed(order)) if value.rank else ""
            lines.append(f"{value.name} = {value.shape}{layout} parameter({number})"
                         + self._parameter_metadata[number])
        lines += self._lines
        if as_tuple:
            shapes = ", ".join(x.shape for x in results)
            lines.append(f"ROOT results.{next(self.names)} = ({shapes})"
                         f" tuple({', '.join(x.name for x in results)})")
        else:
            lines[-1] = "ROOT " + lines[-1]
        return f"{name} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def module(self, name: str, results: Sequence[Value]) -> str:
        name = re.sub(r"\W", "_", name, flags=re.ASCII)
        entry = "ENTRY " + self.text("main", results, as_tuple=True)
        return "\n".join([f"HloModule torch_{name}\n", *self.callees.values(), entry])

    def _write(self, name: str, shape: str, opcode: str, operands: Sequence[Value],
               attributes: dict[str, object]) -> None:
        for operand in operands:
            self.lay_out(operand, range(operand.rank))
        listed = "".join(f", {key}={value}" for key, value in attributes.items())
        names = ", ".join(x.name for x in operands)
        self._lines.append(f"{name} = {shape} {opcode}({names}){listed}{self.metadata}")

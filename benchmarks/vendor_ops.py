"""Writes the operation of a row of the vendor's profiles as HLO, in bf16."""

import math
import re
from collections.abc import Callable, Sequence

Row = dict[str, str]
Dims = Sequence[int]

REDUCERS = "".join(f"{name} {{ a = f32[] parameter(0) b = f32[] parameter(1) r = {name}(a, b) }}\n"
                   for name in ("add", "maximum"))


class NotExpressible(Exception):
    """HLO has no such operation."""


def joined(numbers: Dims) -> str:
    return ",".join(map(str, numbers))


class Entry:
    """An entry computation in the making. A value is its instruction's name."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.dims: dict[str, list[int]] = {}
        self.parameters = 0

    def add(self, dims: Dims, text: str, element: str = "f32") -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = {element}[{joined(dims)}] {text}")
        self.dims[name] = list(dims)
        return name

    def parameter(self, dims: Dims, element: str = "bf16") -> str:
        self.parameters += 1
        return self.add(dims, f"parameter({self.parameters - 1})", element)

    def wide_parameter(self, dims: Dims) -> str:
        return self.apply("convert", self.parameter(dims))

    def apply(self, opcode: str, *operands: str, element: str = "f32") -> str:
        return self.add(self.dims[operands[0]], f"{opcode}({', '.join(operands)})", element)

    def spread(self, x: str, dims: Dims, along: Dims) -> str:
        return self.add(dims, f"broadcast({x}), dimensions={{{joined(along)}}}")

    def constant(self, value: float, like: str | None = None) -> str:
        scalar = self.add([], f"constant({value})")
        return scalar if like is None else self.spread(scalar, self.dims[like], [])

    def by_column(self, opcode: str, x: str) -> str:
        dims = self.dims[x]
        vector = self.wide_parameter(dims[-1:])
        return self.apply(opcode, x, self.spread(vector, dims, [len(dims) - 1]))

    def reduced(self, reducer: str, x: str, over: Dims) -> str:
        """Spread back to the shape of `x`."""
        kept = [d for d in range(len(self.dims[x])) if d not in over]
        start = self.constant(0 if reducer == "add" else -math.inf)
        total = self.add([self.dims[x][d] for d in kept],
                         f"reduce({x}, {start}), dimensions={{{joined(over)}}}, to_apply={reducer}")
        return self.spread(total, self.dims[x], kept)

    def module(self, result: str) -> str:
        self.apply("convert", result, element="bf16")
        return REDUCERS + "ENTRY main {\n" + "\n".join(self.lines) + "\n}\n"


def dims_of(cell: str) -> list[int]:
    return [int(size) for size in cell.split()[0].split("x")]


def setting(row: Row, key: str) -> str:
    found = re.search(rf"(?:^| ){key}=(\S+)", row["params"])
    return found[1] if found else ""


def numbers(row: Row, key: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", setting(row, key))]


def activated(e: Entry, row: Row, x: str) -> str:
    match setting(row, "op_type"):
        case "":
            return x
        case "RELU":
            return e.apply("maximum", x, e.constant(0, x))
        case "RECIP":
            return e.apply("divide", e.constant(1, x), x)
        case "EXP":
            return e.apply("exponential", x)
        case "ERF":
            return e.apply("erf", x)
        case "EQZ" | "GTZ" as test:
            return e.apply("convert", compared(e, x, e.constant(0, x), test[:2]))
        case other:
            raise NotExpressible(other)


def compared(e: Entry, x: str, y: str, direction: str) -> str:
    return e.add(e.dims[x], f"compare({x}, {y}), direction={direction}", "pred")


def unary(e: Entry, row: Row) -> str:
    return activated(e, row, e.wide_parameter(dims_of(row["in0"])))


def binary(e: Entry, row: Row) -> str:
    x = e.wide_parameter(dims_of(row["in0"]))
    kind = setting(row, "binary_op_type")
    opcode = {"ADD": "add", "SUB": "subtract", "MUL": "multiply", "DIV": "divide"}.get(kind)
    if opcode and row["in1"] and dims_of(row["in1"]) != e.dims[x]:
        return activated(e, row, e.by_column(opcode, x))
    y = e.wide_parameter(e.dims[x]) if row["in1"] else e.constant(float(setting(row, "scalar")), x)
    if opcode:
        return activated(e, row, e.apply(opcode, x, y))
    if kind == "LOGICAL_AND":
        both = (compared(e, value, e.constant(0, x), "NE") for value in (x, y))
        return e.apply("convert", e.apply("and", *both, element="pred"))
    if kind in ("EQ", "NE", "LT", "LE", "GT", "GE"):
        return e.apply("convert", compared(e, x, y, kind))
    raise NotExpressible(kind)


def matmul(e: Entry, row: Row) -> str:
    a, b = dims_of(row["in0"]), dims_of(row["in1"])
    if math.prod(b[:2]) == 1:
        b, contraction = b[2:], "rhs_contracting_dims={0}"
    else:
        contraction = "rhs_contracting_dims={2}, lhs_batch_dims={0,1}, rhs_batch_dims={0,1}"
    x = e.add(dims_of(row["out"]),
              f"dot({e.parameter(a)}, {e.parameter(b)}), lhs_contracting_dims={{3}}, {contraction}")
    return activated(e, row, e.by_column("add", x) if row["in2"] else x)


def window_of(row: Row) -> tuple[list[int], list[str]]:
    """The result's height and width, and the window's size, stride, padding and dilation."""
    sides, size, stride, dilation = (
        numbers(row, f"{key}_hw") for key in ("input", "window", "stride", "dilation"))
    top, bottom, left, right = numbers(row, "padding")
    padded = [sides[0] + top + bottom, sides[1] + left + right]
    return ([(padded[d] - (size[d] - 1) * dilation[d] - 1) // stride[d] + 1 for d in (0, 1)],
            ["{}x{}".format(*size), "{}x{}".format(*stride), f"{top}_{bottom}x{left}_{right}",
             "{}x{}".format(*dilation)])


def convolution(e: Entry, row: Row) -> str:
    sides, window = window_of(row)
    image = numbers(row, "input_tensor_shape")
    (groups,), (features,) = numbers(row, "groups"), numbers(row, "output_channels")
    operands = e.parameter(image), e.parameter(
        [*numbers(row, "window_hw"), image[3] // groups, features])
    x = e.add([image[0], *sides, features],
              "convolution({}, {}), window={{size={} stride={} pad={} rhs_dilate={}}}, ".format(
                  *operands, *window) + f"dim_labels=b01f_01io->b01f, feature_group_count={groups}")
    return activated(e, row, e.by_column("add", x) if row["in2"] else x)


def max_pool(e: Entry, row: Row) -> str:
    if setting(row, "pool_type") != "MAX_POOL2D":
        raise NotExpressible(setting(row, "pool_type"))
    sides, (size, stride, padding, _) = window_of(row)
    (batch,), channels = numbers(row, "batch_size"), dims_of(row["out"])[-1]
    x = e.wide_parameter([batch, *numbers(row, "input_hw"), channels])
    return e.add([batch, *sides, channels],
                 f"reduce-window({x}, {e.constant(-math.inf)}), to_apply=maximum, "
                 f"window={{size=1x{size}x1 stride=1x{stride}x1 pad=0_0x{padding}x0_0}}")


def norm(e: Entry, row: Row) -> str:
    dims = dims_of(row["in0"])
    x, over = e.wide_parameter(dims), [3]
    for groups in numbers(row, "num_groups"):
        x, over = e.add([*dims[:3], groups, dims[3] // groups], f"reshape({x})"), [1, 2, 4]
    share = e.constant(1 / math.prod(e.dims[x][d] for d in over), x)

    def mean(value: str) -> str:
        return e.apply("multiply", e.reduced("add", value, over), share)

    if setting(row, "norm_type") != "RMSNORM":
        x = e.apply("subtract", x, mean(x))
    variance = e.apply("add", mean(e.apply("multiply", x, x)), e.constant(1e-5, x))
    x = e.add(dims, f"reshape({e.apply('multiply', x, e.apply('rsqrt', variance))})")
    x = e.by_column("multiply", x) if row["in1"] else x
    return e.by_column("add", x) if row["in2"] else x


def softmax_of(e: Entry, x: str, over: Dims) -> str:
    grown = e.apply("exponential", e.apply("subtract", x, e.reduced("maximum", x, over)))
    return e.apply("divide", grown, e.reduced("add", grown, over))


def softmax(e: Entry, row: Row) -> str:
    return softmax_of(e, e.wide_parameter(dims_of(row["in0"])), numbers(row, "dim"))


def transpose(e: Entry, row: Row) -> str:
    named = {"HC": [0, 2, 1, 3], "WH": [0, 1, 3, 2]}
    x = e.parameter(dims_of(row["in0"]))
    order = named.get(setting(row, "dim")) or numbers(row, "dims")
    return e.add(dims_of(row["out"]), f"transpose({x}), dimensions={{{joined(order)}}}", "bf16")


def concatenate(e: Entry, row: Row) -> str:
    (along,), result = numbers(row, "dim"), dims_of(row["out"])
    parts = [dims_of(row[cell]) for cell in ("in0", "in1", "in2") if row[cell]]
    # A row lists three inputs at most.
    while sum(part[along] for part in parts) < result[along]:
        parts.append(parts[-1])
    operands = ", ".join(e.parameter(part) for part in parts)
    return e.add(result, f"concatenate({operands}), dimensions={{{along}}}", "bf16")


def embedding(e: Entry, row: Row) -> str:
    count, table = dims_of(row["in0"])[-1], dims_of(row["in1"])[2:]
    return e.add([count, table[1]],
                 f"gather({e.parameter(table)}, {e.parameter([count], 's32')}), offset_dims={{1}}, "
                 "collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, "
                 f"slice_sizes={{1,{table[1]}}}", "bf16")


def attention(e: Entry, row: Row) -> str:
    if "compute only" in row["variant"]:
        raise NotExpressible("attention that reads nothing")
    batch, heads, time, depth, width = (
        int(row[key]) for key in ("batch", "q_heads", "seq", "d_qk", "d_v"))
    shared = int(row["kv_heads"] or heads)
    q = e.parameter([batch, shared, heads // shared, time, depth])
    k, v = (e.parameter([batch, shared, time, size]) for size in (depth, width))
    contraction = "lhs_batch_dims={0,1}, rhs_batch_dims={0,1}, lhs_contracting_dims={4}"
    dims = [*e.dims[q][:4], time]
    x = e.add(dims, f"dot({q}, {k}), {contraction}, rhs_contracting_dims={{3}}")
    x = e.apply("multiply", x, e.constant(depth**-0.5, x))
    if row["causal"] == "1":
        query, key = (e.add(dims, f"iota(), iota_dimension={d}", "s32") for d in (3, 4))
        x = e.apply("select", compared(e, query, key, "GE"), x, e.constant(-math.inf, x))
    weights = e.apply("convert", softmax_of(e, x, [4]), element="bf16")
    return e.add([*dims[:4], width],
                 f"dot({weights}, {v}), {contraction}, rhs_contracting_dims={{2}}")


OPERATIONS: dict[str, Callable[[Entry, Row], str]] = {
    "Attention": attention, "Binary": binary, "BinaryNg": binary, "Concat": concatenate,
    "Conv2d": convolution, "Embeddings": embedding, "GroupNorm": norm, "LayerNorm": norm,
    "Matmul": matmul, "MinimalMatmul": matmul, "Permute": transpose, "Pool2D": max_pool,
    "Softmax": softmax, "Transpose": transpose, "Unary": unary,
}


def module_for(row: Row) -> str:
    """Other operations, such as Tilize and Reshard, only change what HLO leaves to the compiler."""
    if row["op"] not in OPERATIONS:
        raise NotExpressible(row["op"])
    entry = Entry()
    return entry.module(OPERATIONS[row["op"]](entry, row))

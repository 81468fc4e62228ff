"""From a graph of ATen's operators to a module of HLO."""

import functools
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch._decomp import core_aten_decompositions, decomposition_table
from torch.fx import GraphModule, Node

from .._error import refusal
from . import _operators  # noqa: F401
from ._hlo import Builder, Value, quoted
from ._table import RULES, TYPES, Call, Unsupported

# They say where and how a tensor is kept, or repeat what the graph knows of the result.
_IGNORED_KEYWORDS = {"device", "dtype", "layout", "memory_format", "non_blocking", "pin_memory",
                     "requires_grad"}
_FRAME = re.compile(r'File "(.*)", line (\d+)')
_TORCH_FOLDER = os.path.dirname(torch.__file__) + os.sep
_REMEDY = "write that part with other operators, or leave it to PyTorch with torch.compiler.disable"


class Translation(NamedTuple):
    hlo: str
    constants: list[torch.Tensor]  # The arguments that follow the graph's own tensors.
    outputs: list[Any]  # A Value for the module's next result, or what the graph gives as it is.


def _name_of(operator: Any) -> str:
    return str(operator.name()).partition(".")[0]


@functools.cache
def decompositions() -> dict[Any, Any]:
    """PyTorch's own formulas for the operators that the table lacks. Those for Core ATen win."""
    known = {**decomposition_table, **core_aten_decompositions()}
    return {operator: formula for operator, formula in known.items()
            if isinstance(operator, torch._ops.OpOverload) and _name_of(operator) not in RULES}


def _source(node: Node) -> tuple[str, str] | None:
    """The innermost line that is not PyTorch's own."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or node.meta.get("fwd_stack_trace") or "")
    own = [frame for frame in frames if not frame[0].startswith(_TORCH_FOLDER)] or frames
    return own[-1] if own else None


def _place(node: Node) -> str:
    return ":".join(_source(node) or [node.name])


def path_of(name: str) -> str:
    """ "layers/0/mlp" for any of the ways in which PyTorch spells a module's or a weight's name."""
    name = re.sub(r"^L\[.*?\]|\._(modules|parameters|buffers)\b", "", name)
    return "/".join(re.findall(r"\w+", name))


def _metadata(node: Node, module: str) -> str:
    stack = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack") or {}
    layer = path_of(list(stack.values())[-1][0]) if stack else ""
    operator = _name_of(node.target).partition("::")[2]
    fields = [f"op_name={quoted('/'.join(filter(None, [f'jit({module})', layer, operator])))}"]
    if source := _source(node):
        fields += [f"source_file={quoted(source[0])}", f"source_line={source[1]}"]
    return f", metadata={{{' '.join(fields)}}}"


def check_operators(graph: GraphModule) -> None:
    """Names all that are missing at once."""
    missing: dict[str, Node] = {}
    for node in graph.graph.nodes:
        if isinstance(node.target, torch._ops.OperatorBase) and _name_of(node.target) not in RULES:
            missing.setdefault(str(node.target), node)
    if missing:
        listed = ", ".join(f"{name} (at {_place(node)})" for name, node in missing.items())
        raise refusal("tilewright.torch", f"there is no translation of {listed}", _REMEDY,
                      "UNIMPLEMENTED")


def _type_of(tensor: torch.Tensor, node: Node) -> str:
    if tensor.dtype not in TYPES:
        raise refusal(_place(node), f"the type {tensor.dtype} is not supported",
                      "convert the tensor to bfloat16 or float32", "UNIMPLEMENTED")
    return TYPES[tensor.dtype]


def _as_declared(result: Any, example: Any, node: Node) -> Any:
    if isinstance(example, (list, tuple)):
        return [_as_declared(*pair, node) for pair in zip(result, example)]
    if isinstance(example, torch.Tensor):
        return result.to(_type_of(example, node))
    return None if isinstance(result, Value) else result


def _apply(builder: Builder, node: Node, arguments: Sequence[Any],
           keywords: Mapping[str, Any]) -> Any:
    example = node.meta.get("val")
    tensors = [x for x in torch.utils._pytree.tree_leaves(example) if isinstance(x, torch.Tensor)]
    first = node.all_input_nodes[0].meta.get("val") if node.all_input_nodes else None
    call = Call(builder, _type_of(tensors[0], node) if tensors else "", first)
    wanted = {key: value for key, value in keywords.items() if key not in _IGNORED_KEYWORDS}
    try:
        result = RULES[_name_of(node.target)](call, *arguments, **wanted)
    except (Unsupported, TypeError) as error:
        raise refusal(_place(node), f"this use of {node.target} has no translation: {error}",
                      _REMEDY, "UNIMPLEMENTED") from error
    return _as_declared(result, example, node)


def translate(graph: GraphModule, inputs: Sequence[Any], name: str,
              labels: Sequence[str] = ()) -> Translation:
    """Only the shapes and types of the tensors among `inputs` count. `labels` name the inputs."""
    builder = Builder()
    values: dict[Node, Any] = {}
    constants = []
    for number, (node, given) in enumerate(zip(graph.graph.find_nodes(op="placeholder"), inputs,
                                               strict=True)):
        label = labels[number] if number < len(labels) else node.name
        values[node] = (builder.parameter(_type_of(given, node), given.shape, label)
                        if isinstance(given, torch.Tensor) else given)
    for node in graph.graph.nodes:
        arguments, keywords = torch.fx.map_arg((node.args, node.kwargs), values.__getitem__)
        if node.op == "get_attr":
            constants.append(functools.reduce(getattr, node.target.split("."), graph))
            values[node] = builder.parameter(_type_of(constants[-1], node), constants[-1].shape,
                                             node.name)
        elif isinstance(node.target, torch._ops.OperatorBase):
            builder.metadata = _metadata(node, name)
            values[node] = _apply(builder, node, arguments, keywords)
        elif node.op == "call_function":  # Arithmetic on sizes, or one result of several.
            values[node] = node.target(*arguments, **keywords)
        elif node.op == "output":
            outputs = list(arguments[0])
    return Translation(builder.module(name, [x for x in outputs if isinstance(x, Value)]),
                       constants, outputs)

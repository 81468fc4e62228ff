"""The backend of `torch.compile`."""

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch.fx import GraphModule

from .._compile import compile
from .._program import Program
from ._hlo import Value
from ._table import DTYPES
from ._translate import Translation, check_operators, decompositions, path_of, translate


def _to_numpy(tensor: torch.Tensor) -> Any:
    """NumPy has no bf16, so a program takes and gives it as f32."""
    tensor = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
    return tensor.numpy(force=True)


def _to_torch(array: Any, value: Value) -> torch.Tensor:
    plain = np.asarray(array, np.float32 if value.type == "bf16" else None)
    return torch.tensor(plain, dtype=DTYPES[value.type])


class _Runner:
    """Runs one graph. Its sizes may be symbolic, so it has a program for each that it meets."""

    def __init__(self, graph: GraphModule, name: str, labels: Sequence[str],
                 options: Mapping[str, object] | None) -> None:
        check_operators(graph)
        self._translate = functools.partial(translate, graph, name=name, labels=labels)
        self._compile = functools.partial(compile, compiler_options=options, file_name=name)
        self._programs: dict[tuple[Any, ...], tuple[Translation, Program]] = {}
        self._compiling = threading.Lock()

    def run(self, *inputs: Any) -> list[Any]:
        signature = tuple(tuple(x.shape) if isinstance(x, torch.Tensor) else x for x in inputs)
        with self._compiling:
            if signature not in self._programs:
                translation = self._translate(inputs)
                self._programs[signature] = translation, self._compile(translation.hlo)
        translation, program = self._programs[signature]
        tensors = [x for x in inputs if isinstance(x, torch.Tensor)] + translation.constants
        results = iter(program.execute([_to_numpy(x) for x in tensors]).results)
        return [_to_torch(next(results), x) if isinstance(x, Value) else x
                for x in translation.outputs]


def backend(graph: GraphModule, examples: Sequence[Any],
            options: Mapping[str, object] | None = None) -> Callable[..., Any]:
    """PyTorch finds this by the name "tilewright". `options` are Tilewright's compiler options."""
    sources: list[Any] = [getattr(node.meta.get("grapharg"), "source", None)
                          for node in graph.graph.find_nodes(op="placeholder")]
    names = [source.name() if callable(source.name) else source.name
             for source in sources if source is not None]

    def compile_graph(name: str, aten: GraphModule, inputs: Sequence[Any]) -> Any:
        has_names = name == "forward" and len(names) == len(inputs)
        labels = [path_of(each) or each for each in names] if has_names else []
        return make_boxed_func(_Runner(aten, name, labels, options).run)

    differentiating = aot_autograd(fw_compiler=functools.partial(compile_graph, "forward"),
                                   bw_compiler=functools.partial(compile_graph, "backward"),
                                   decompositions=decompositions())
    compiled: Callable[..., Any] = differentiating(graph, examples)
    return compiled

"""What `torch.export` gives, whose weights need not exist."""

import warnings

import torch
from torch.export import ExportedProgram

from .._compile import compile
from .._error import refusal
from .._flags import Options
from .._report import Report
from ._translate import check_operators, decompositions, path_of, translate


def to_hlo(exported: ExportedProgram) -> str:
    """The module, for our tools. Weights, buffers and inputs are its arguments."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # PyTorch's own, about its insides.
        core = exported.run_decompositions(decompositions())
    check_operators(core.graph_module)
    inputs = [node.meta.get("val") for node in core.graph.find_nodes(op="placeholder")]
    if any(isinstance(size, torch.SymInt) for x in inputs for size in getattr(x, "shape", [x])):
        raise refusal("tilewright.torch", "the program has symbolic sizes",
                      "export it without dynamic_shapes", "UNIMPLEMENTED")
    labels = [path_of(spec.target or spec.arg.name) for spec in core.graph_signature.input_specs]
    return translate(core.graph_module, inputs, "forward", labels).hlo


def estimate(exported: ExportedProgram, *, compiler_options: Options | None = None) -> Report:
    """Keeps time alone. The model may have been built and exported on the device "meta"."""
    return compile(to_hlo(exported), compiler_options=compiler_options,
                   file_name="forward").estimate()

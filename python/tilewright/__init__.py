"""Compiles JAX functions and HLO modules for Tensix chips, and runs them on a simulator.

`jit` needs JAX, `Server` needs gRPC, and the rest needs only NumPy.
"""

import importlib
from typing import TYPE_CHECKING

from . import _flags, _library
from ._compile import compile, load
from ._error import Error
from ._profile import Profile, profile
from ._program import Buffer, Program, Run
from ._report import Report
from ._shape import Shape
from ._sweep import Sweep, sweep

__all__ = ["Buffer", "Error", "Jitted", "Profile", "Program", "Report", "Run", "Server", "Shape",
           "Sweep", "compile", "jit", "load", "profile", "sweep"]
__version__ = _library.version()

_flags.hide_from_jaxlib()

if TYPE_CHECKING:
    from ._jit import Jitted, jit
    from ._remote import Server
else:
    _LAZY = {"jit": "._jit", "Jitted": "._jit", "Server": "._remote"}

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'tilewright' has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY[name], __name__), name)

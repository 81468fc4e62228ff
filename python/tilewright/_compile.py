"""The ways to get a program."""

import functools
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from . import _flags, _local
from ._error import refusal
from ._program import Program

if TYPE_CHECKING:
    from ._remote import Server


def compile(module: str | bytes | os.PathLike[str], *,
            compiler_options: _flags.Options | None = None, platform: str = "tensix",
            server: "Server | str | None" = None,
            cache_folder: str | os.PathLike[str] | None = None, file_name: str | None = None,
            timeout: float | None = None) -> Program:
    """Compiles HLO or StableHLO, as text, as bytes, or in the file at a `pathlib.Path`.

    Args:
        compiler_options: such as {"xla_tensix_grid": "4x4"}, or text as in XLA_FLAGS. They win
            over the environment's.
        platform: "tensix" or "interpreter".
        server: an `hlo-serve` or its address. Without one, all happens in this process.
        cache_folder: keeps compiled modules between processes.
        file_name: names the module in messages and reports.
        timeout: in seconds.
    """
    data, name = _read(module, "module")
    name = file_name or name
    flags = _flags.for_compile(compiler_options)
    if server is None:
        folder = None if cache_folder is None else os.path.abspath(cache_folder)
        program = _local.compile(data, name, flags, platform, folder, timeout)
    elif cache_folder is None:
        program = _server(server)._compile(data, timeout, file_name=name, flags=flags,
                                           platform=platform)
    else:
        raise refusal("cache_folder", "a server keeps its own cache",
                      "start it with --cache_folder, and leave this out")
    for warning in program.warnings:
        warnings.warn(warning, stacklevel=2)
    return program


def load(saved: bytes | os.PathLike[str], *, server: "Server | str | None" = None,
         timeout: float | None = None) -> Program:
    """Takes back what `Program.save` gave, or a file of it."""
    data, name = _read(saved, "executable")
    if server is None:
        return _local.load(data, name, timeout)
    return _server(server)._compile(data, timeout, file_name=name, saved=True)


def _read(source: str | bytes | os.PathLike[str], name: str) -> tuple[bytes, str]:
    if isinstance(source, os.PathLike):
        return Path(source).read_bytes(), os.fspath(source)
    if isinstance(source, str):
        return source.encode(errors="surrogateescape"), name
    return bytes(memoryview(source)), name


def _server(server: "Server | str") -> "Server":
    return _connect(server) if isinstance(server, str) else server


@functools.cache
def _connect(address: str) -> "Server":
    from ._remote import Server  # Only now, since it needs gRPC.
    return Server(address)

"""Programs and buffers in this process."""

import functools
import os
from collections.abc import Mapping, Sequence
from ctypes import byref, c_char_p, c_int64, c_void_p
from typing import Any
from warnings import warn

from . import _client
from ._library import CShape, Object, c, cancellable, check, make, make_bytes, text
from ._program import Buffer, Program
from ._report import Report
from ._shape import Packed, Shape, allocate

_DEFAULT_BOUND = -1


def _shape(function: str, *arguments: object) -> Shape:
    shape = CShape()
    check(function, *arguments, byref(shape))
    dynamic = tuple(i for i in range(shape.rank) if shape.dynamic >> i & 1)
    return Shape(text(shape.type), tuple(shape.dims[:shape.rank]), dynamic)


def _report(report: Object) -> Report:
    return Report(
        lambda: make_bytes("report_print", report, b"json", None),
        lambda: cancellable(lambda stop: make_bytes("report_print", report, b"html", stop)))


class LocalBuffer(Buffer):
    def __init__(self, buffer: Object) -> None:
        super().__init__(_shape("buffer_shape", buffer))
        self._buffer: Object | None = buffer

    def delete(self) -> None:
        self._buffer = None

    def is_deleted(self) -> bool:
        buffer = self._buffer
        return buffer is None or bool(c["buffer_is_donated"](buffer))

    def _object(self) -> Object:
        buffer = self._buffer
        if buffer is None or self.is_deleted():
            raise self._gone()
        return buffer

    def _read(self) -> Packed:
        packed = allocate(self._shape)
        check("buffer_read", self._object(), packed.data.ctypes.data, packed.data.size)
        return packed


class LocalProgram(Program):
    def __init__(self, program: Object) -> None:
        self._program = program
        arguments = range(c["program_argument_count"](program))
        results = range(c["program_result_count"](program))
        self.name = self._print("name")
        self.origin = self._print("origin")
        self.warnings = tuple(self._print("warnings").splitlines())
        self.argument_shapes = tuple(_shape("program_argument_shape", program, i)
                                     for i in arguments)
        self.result_shapes = tuple(_shape("program_result_shape", program, i) for i in results)
        self.donated = frozenset(i for i in arguments if c["program_donation"](program, i) >= 0)

    def stage(self, name: str) -> str:
        return cancellable(lambda stop: self._print(name, stop))

    def save(self) -> bytes:
        return make_bytes("program_save", self._program)

    def _print(self, what: str, stop: Object | None = None) -> str:
        return text(make_bytes("program_print", self._program, what.encode(), stop))

    def _launch_config(self, sizes: Mapping[str, int]) -> bytes:
        names = (c_char_p * len(sizes))(*(name.encode() for name in sizes))
        values = (c_int64 * len(sizes))(*sizes.values())
        return cancellable(lambda stop: make_bytes(
            "program_launch_config", self._program, names, values, len(sizes), stop))

    def _can_reach(self, buffer: Buffer) -> bool:
        return isinstance(buffer, LocalBuffer)

    def _put(self, argument: int, value: Packed) -> LocalBuffer:
        (type, dims, _), data = value
        shape = CShape(type.encode(), len(dims), (c_int64 * len(dims))(*dims), 0)
        return LocalBuffer(
            make("buffer", "put", self._program, argument, shape, data.ctypes.data, data.size))

    def _estimate(self, given: Mapping[int, Any], timeout: float | None) -> Report:
        return _report(self._keep_time(given, timeout))

    def _keep_time(self, given: Mapping[int, Any], timeout: float | None) -> Object:
        held = {i: buffer._object() for i, buffer in given.items()}
        inputs = (c_void_p * len(self.argument_shapes))()
        for i, buffer in held.items():
            inputs[i] = buffer.pointer
        return cancellable(lambda stop: make(
            "report", "estimate_with", self._program, inputs, len(inputs), stop), timeout)

    def _pretend(self, arguments: Sequence[Any],
                 timeout: float | None) -> tuple[list[Packed | Buffer], Report]:
        """A run in a block, or a process, that keeps time alone."""
        report = self._keep_time({i: self._put(i, x) if isinstance(x, Packed) else x
                                  for i, x in enumerate(arguments) if self._may_steer(i)}, timeout)
        _client.note(report)
        warn("the arrays that a run of time alone gives have no values, and read as zeros",
             RuntimeWarning)
        results = [allocate(shape) for shape in self.result_shapes]
        for result in results:
            result.data.fill(0)
        return [*results], _report(report)

    def _execute(self, arguments: Sequence[Any], kept: frozenset[int],
                 timeout: float | None) -> tuple[list[Packed | Buffer], Report]:
        if _client.keeps_time_alone():
            return self._pretend(arguments, timeout)
        buffers = [(self._put(i, value) if isinstance(value, Packed) else value)._object()
                   for i, value in enumerate(arguments)]

        def run(stop: Object) -> tuple[list[LocalBuffer], Object]:
            inputs = (c_void_p * len(buffers))(*(buffer.pointer for buffer in buffers))
            outputs = (c_void_p * len(self.result_shapes))()
            report = make("report", "execute", self._program, inputs, len(inputs), stop, outputs,
                          len(outputs))
            return [LocalBuffer(Object("buffer", address)) for address in outputs], report

        results, report = cancellable(run, timeout)
        _client.note(report)
        return [x if i in kept else x._read() for i, x in enumerate(results)], _report(report)


@functools.cache
def _compiler(platform: str, cache_folder: bytes | None) -> Object:
    """Kept for the life of the process, as its cache is."""
    return make("compiler", "compiler_create", platform.encode(), b"", cache_folder,
                _DEFAULT_BOUND, _DEFAULT_BOUND)


def compile(module: bytes, file_name: str, flags: str, platform: str, cache_folder: str | None,
            timeout: float | None) -> Program:
    compiler = _compiler(platform, None if cache_folder is None else os.fsencode(cache_folder))
    return LocalProgram(cancellable(
        lambda stop: make("program", "compile", compiler, module, len(module),
                          os.fsencode(file_name), os.fsencode(flags), stop), timeout))


def load(saved: bytes, file_name: str, timeout: float | None) -> Program:
    return LocalProgram(cancellable(
        lambda stop: make("program", "load", _compiler("tensix", None), saved, len(saved),
                          os.fsencode(file_name), stop), timeout))

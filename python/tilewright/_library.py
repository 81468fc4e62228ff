"""The C API, through ctypes, which releases the GIL for every call."""

import ctypes
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, TypeVar

from ._error import CODES, Error

T = TypeVar("T")
PATH = Path(__file__).parent / "lib" / "libtilewright.so"
WARN = ctypes.CFUNCTYPE(None, c_char_p, c_void_p)


class CShape(ctypes.Structure):
    _fields_ = [("type", c_char_p), ("rank", c_size_t), ("dims", POINTER(c_int64)),
                ("dynamic", c_uint64)]


_ERROR = _OBJECT = _OUT = _DATA = c_void_p
_SHAPE = POINTER(CShape)
# The result, then the parameters, of each function of tilewright.h that the package calls.
_SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "option_names": [_ERROR, _OUT],
    "error_code": [c_int, _OBJECT],
    "error_message": [c_char_p, _OBJECT],
    "bytes_data": [_DATA, _OBJECT],
    "bytes_size": [c_size_t, _OBJECT],
    "cancellation_create": [_ERROR, c_double, _OUT],
    "cancel": [None, _OBJECT],
    "compiler_create": [_ERROR, c_char_p, c_char_p, c_char_p, c_int64, c_int64, _OUT],
    "compile": [_ERROR, _OBJECT, _DATA, c_size_t, c_char_p, c_char_p, _OBJECT, _OUT],
    "load": [_ERROR, _OBJECT, _DATA, c_size_t, c_char_p, _OBJECT, _OUT],
    "program_save": [_ERROR, _OBJECT, _OUT],
    "program_print": [_ERROR, _OBJECT, c_char_p, _OBJECT, _OUT],
    "program_launch_config": [_ERROR, _OBJECT, POINTER(c_char_p), POINTER(c_int64), c_size_t,
                              _OBJECT, _OUT],
    "program_argument_count": [c_size_t, _OBJECT],
    "program_result_count": [c_size_t, _OBJECT],
    "program_argument_shape": [_ERROR, _OBJECT, c_size_t, _SHAPE],
    "program_result_shape": [_ERROR, _OBJECT, c_size_t, _SHAPE],
    "program_donation": [c_int64, _OBJECT, c_size_t],
    "put": [_ERROR, _OBJECT, c_size_t, _SHAPE, _DATA, c_size_t, _OUT],
    "buffer_shape": [_ERROR, _OBJECT, _SHAPE],
    "buffer_read": [_ERROR, _OBJECT, _DATA, c_size_t],
    "buffer_is_donated": [c_int, _OBJECT],
    "execute": [_ERROR, _OBJECT, POINTER(_OBJECT), c_size_t, _OBJECT, POINTER(_OBJECT), c_size_t,
                _OUT],
    "estimate_with": [_ERROR, _OBJECT, POINTER(_OBJECT), c_size_t, _OBJECT, _OUT],
    "summarize": [_ERROR, c_char_p, c_size_t, _OUT],
    "report_print": [_ERROR, _OBJECT, c_char_p, _OBJECT, _OUT],
    "recording_create": [_ERROR, _OUT],
    "recording_add": [_ERROR, _OBJECT, _OBJECT],
    "recording_print": [_ERROR, _OBJECT, c_char_p, c_char_p, _OBJECT, _OUT],
    "client_create": [_ERROR, _OBJECT, WARN, _DATA, _OUT],
    "client_set_timing_only": [c_int, _OBJECT, c_int],
    "client_record": [_ERROR, _OBJECT, _OBJECT, c_int],
    **{f"{kind}_free": [None, _OBJECT]
       for kind in ("error", "bytes", "cancellation", "compiler", "program", "buffer", "report",
                    "recording", "client")},
}


def _prefer_pythons_cxx_library() -> None:
    """A process has one libstdc++, and conda's packages need conda's, which is the newer."""
    oldest_that_serves = 30  # GCC 12's.
    for path in sorted(Path(sys.base_prefix, "lib").glob("libstdc++.so.6.0.[0-9][0-9]")):
        if int(path.suffix[1:]) >= oldest_that_serves:
            ctypes.CDLL(str(path))


def _load() -> dict[str, Any]:
    try:
        _prefer_pythons_cxx_library()
        library = ctypes.CDLL(str(PATH))
    except OSError as error:
        raise ImportError(f"tilewright cannot load its library: {error}\n"
                          "  remedy: install the package with pip") from error
    functions = {}
    for name, (result, *parameters) in _SIGNATURES.items():
        functions[name] = function = getattr(library, f"tilewright_{name}")
        function.restype, function.argtypes = result, parameters
    return functions


c = _load()


class Object:
    """Owns one of the library's objects, and stands for its pointer in a call."""

    def __init__(self, kind: str, address: int | None = None) -> None:
        self._as_parameter_ = self.pointer = c_void_p(address)
        self._free = c[f"{kind}_free"]

    def __del__(self) -> None:
        self._free(self.pointer)

    def __reduce__(self) -> str:
        raise TypeError("this lives in Tilewright's library, so it cannot be copied or pickled")


def check(name: str, *arguments: object) -> None:
    """Calls a function that can fail."""
    if address := c[name](*arguments):
        error = Object("error", address)
        raise Error(text(c["error_message"](error)), CODES[c["error_code"](error)])


def make(kind: str, name: str, *arguments: object) -> Object:
    """Calls a function whose last parameter takes a new object."""
    made = Object(kind)
    check(name, *arguments, byref(made.pointer))
    return made


def make_bytes(name: str, *arguments: object) -> bytes:
    made = make("bytes", name, *arguments)
    return bytes((ctypes.c_char * c["bytes_size"](made)).from_address(c["bytes_data"](made)))


def text(encoded: bytes) -> str:
    return encoded.decode(errors="replace")


def cancellable(call: Callable[[Object], T], timeout: float | None = None) -> T:
    """Gives `call` a cancellation, which the timeout or Ctrl-C sets off."""
    seconds = -1 if timeout is None else max(timeout, 0)
    cancellation = make("cancellation", "cancellation_create", seconds)
    if threading.current_thread() is not threading.main_thread():
        return call(cancellation)

    # Signals are handled only while the main thread is in Python, so it waits while another works.
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call(cancellation))
        except BaseException as error:
            outcome.set_exception(error)

    worker = threading.Thread(target=work, name="tilewright")
    try:
        worker.start()
        return outcome.result()
    finally:
        c["cancel"](cancellation)
        if worker.is_alive():
            worker.join()


def has_plugin() -> bool:
    return hasattr(ctypes.CDLL(str(PATH)), "GetPjrtApi")


def version() -> str:
    return text(c["version"]())


def option_names() -> frozenset[str]:
    return frozenset(text(make_bytes("option_names")).split())

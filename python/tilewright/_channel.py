"""Calls to a server, and the release of what it keeps for us."""

import atexit
import contextlib
import ipaddress
import os
import queue
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._error import Error, refusal

try:
    import grpc
    import tilewright._service_pb2 as messages
except ImportError as error:
    raise ImportError(f"a Tilewright server is reached through gRPC: {error}\n"
                      "  remedy: install grpcio and protobuf") from error

__all__ = ["Channel", "Handle", "messages"]

_PIECE_BYTES = 1 << 20
_RELEASE_SECONDS = 5
_MOST_RELEASED_AT_ONCE = 10_000
# Whether a call takes a stream, the type of its answer, and whether that is a stream.
_CALLS = {
    "Compile": (True, messages.Program, False),
    "Execute": (True, messages.RunResponse, True),
    "Estimate": (False, messages.RunResponse, True),
    "Inspect": (False, messages.Chunk, True),
    "RenderPage": (True, messages.Chunk, True),
    "Put": (True, messages.Array, False),
    "Read": (False, messages.Chunk, True),
    "Release": (False, messages.ReleaseResponse, False),
    "GetCounters": (False, messages.Counters, False),
}


def _is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return address.startswith("unix:") or host.lower() == "localhost"


def _in_pieces(head: Any, data: list[Any]) -> Iterator[Any]:
    """The messages of a request: small arrays share one, and a large one takes many."""
    pending = bytearray()
    for whole in map(memoryview, data):
        for start in range(0, len(whole), _PIECE_BYTES):
            pending += whole[start:start + _PIECE_BYTES]
            if len(pending) >= _PIECE_BYTES:
                head.data = bytes(pending)
                yield head
                head, pending = type(head)(), bytearray()
    head.data = bytes(pending)
    yield head


class Channel:
    def __init__(self, address: str, token: str | None, tls: bool | os.PathLike[str] | str) -> None:
        if token is not None and not tls and not _is_local(address):
            raise refusal(address, "the token would cross the network in the clear",
                          "pass tls=True, or the path of the server's root certificate")
        options = [("grpc.enable_http_proxy", int(not _is_local(address))),
                   ("grpc.max_receive_message_length", -1),
                   ("grpc.use_local_subchannel_pool", 1),
                   # So that a server which has come back is soon found.
                   ("grpc.max_reconnect_backoff_ms", 1000)]
        if tls:
            roots = None if isinstance(tls, bool) else Path(tls).read_bytes()
            self._grpc = grpc.secure_channel(address, grpc.ssl_channel_credentials(roots), options)
        else:
            self._grpc = grpc.insecure_channel(address, options)
        self.address = address
        self._headers = [] if token is None else [("authorization", f"Bearer {token.strip()}")]
        self._closed = False

        # A finalizer may run at any moment, even inside gRPC, so it only leaves word for a thread.
        self.held: set[str] = set()
        self.unwanted: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._releaser = threading.Thread(target=self._release_until_closed, daemon=True)
        self._releaser.start()
        atexit.register(self.close)

    def call(self, name: str, request: Any, data: list[Any] | None = None,
             timeout: float | None = None) -> Iterator[Any]:
        """The messages of the answer. The call is cancelled unless all are taken."""
        if self._closed:
            raise refusal(self.address, "the connection has been closed", "make a new Server",
                          "FAILED_PRECONDITION")
        takes_stream, answer, gives_stream = _CALLS[name]
        kind = "_".join("stream" if side else "unary" for side in (takes_stream, gives_stream))
        method = getattr(self._grpc, kind)(f"/tilewright.v1.Jit/{name}",
                                           type(request).SerializeToString, answer.FromString)
        call = (method if gives_stream else method.future)(
            _in_pieces(request, data or []) if takes_stream else request,
            timeout=timeout, metadata=self._headers)
        try:
            yield from call if gives_stream else [call.result()]
        except grpc.RpcError as error:
            raise self._explain(error.code().name, error.details() or "") from None
        finally:
            call.cancel()

    def close(self) -> None:
        self.unwanted.put(None)
        self._releaser.join()

    def _explain(self, code: str, details: str) -> Error:
        if code == "UNAVAILABLE":
            return refusal(self.address, f"the server cannot be reached: {details}",
                           "start hlo-serve there, and pass `tls` if and only if it has TLS", code)
        return Error(details, code)

    def _release_until_closed(self) -> None:
        while (handle := self.unwanted.get()) is not None:
            batch: list[str | None] = [handle]
            while not self.unwanted.empty() and batch[-1] is not None:
                batch.append(self.unwanted.get())
            if batch[-1] is None:
                break
            self._release(list(filter(None, batch)))
        self._release(list(self.held))
        self._closed = True
        self._grpc.close()
        atexit.unregister(self.close)

    def _release(self, handles: list[str]) -> None:
        self.held.difference_update(handles)
        for start in range(0, len(handles), _MOST_RELEASED_AT_ONCE):
            request = messages.ReleaseRequest(handles=handles[start:start + _MOST_RELEASED_AT_ONCE])
            # What the server has lost needs no release, and what it is not told of will expire.
            with contextlib.suppress(Error):
                list(self.call("Release", request, timeout=_RELEASE_SECONDS))


class Handle:
    """Owns a program or a buffer on a server."""

    def __init__(self, channel: Channel, name: str) -> None:
        self.channel = channel
        self.name = name
        channel.held.add(name)

    def forget(self) -> None:
        """For a handle that the server has released by itself."""
        self.channel.held.discard(self.name)

    def __del__(self) -> None:
        if self.name in self.channel.held:
            self.channel.unwanted.put(self.name)

    def __reduce__(self) -> str:
        raise TypeError("this lives on a server, so it cannot be copied or pickled")

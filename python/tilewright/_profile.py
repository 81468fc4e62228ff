"""How long a block of Python would have taken on the chip, and why."""

from typing import Self

from . import _client
from ._library import cancellable, make, make_bytes
from ._report import Report


class Profile:
    """Gathers every launch in a `with` block, from any thread, into one report.

    Args:
        timing_only: keeps time alone in the block, which is far quicker. The arrays that it
            computes then have no values, and read as zeros.
        name: stands for the module's in the report.
    """

    def __init__(self, *, timing_only: bool = False, name: str = "profile") -> None:
        self._timing_only = timing_only
        self._name = name.encode(errors="replace")
        self._recording = make("recording", "recording_create")
        self._ended: Report | None = None

    def __enter__(self) -> Self:
        self._ended = None
        _client.record(self._recording, True, self._timing_only)
        return self

    def __exit__(self, *exception: object) -> None:
        _client.record(self._recording, False, self._timing_only)
        self._ended = self.report

    @property
    def report(self) -> Report:
        """Of all that has run so far."""
        if self._ended is not None:
            return self._ended
        head = ("recording_print", self._recording, self._name)
        fields = make_bytes(*head, b"json", None)
        return Report(lambda: fields,
                      lambda: cancellable(lambda stop: make_bytes(*head, b"html", stop)))


profile = Profile

"""The one client that the JAX plugin has in this process, and the recordings that are running."""

import os
import threading
import warnings

from . import _flags
from ._error import refusal
from ._library import WARN, Object, c, check, make, text

_DEFAULT_BOUND = -1
_TRUTHS = {"": False, "0": False, "false": False, "1": True, "true": True}

_lock = threading.RLock()
_client: Object | None = None
_recordings: list[Object] = []
_blocks_of_time_alone = 0


_warn = WARN(lambda warning, _: warnings.warn(text(warning), RuntimeWarning, stacklevel=2))


def start(cache_folder: str | None) -> Object:
    """Makes the client, with the environment's options."""
    global _client
    folder = None if cache_folder is None else os.fsencode(cache_folder)
    compiler = make("compiler", "compiler_create", b"tensix", os.fsencode(_flags.for_compile(None)),
                    folder, _DEFAULT_BOUND, _DEFAULT_BOUND)
    with _lock:
        _client = make("client", "client_create", compiler, _warn, None)
        c["client_set_timing_only"](_client, keeps_time_alone())
        for recording in _recordings:
            check("client_record", _client, recording, True)
        return _client


def keeps_time_alone() -> bool:
    setting = os.environ.get("TILEWRIGHT_TIMING_ONLY", "")
    if setting.strip().lower() not in _TRUTHS:
        raise refusal("TILEWRIGHT_TIMING_ONLY", f"bad value {setting!r}", "set it to 1 or 0")
    return _TRUTHS[setting.strip().lower()] or _blocks_of_time_alone > 0


def record(recording: Object, records: bool, timing_only: bool) -> None:
    """Starts a recording, or stops it."""
    global _blocks_of_time_alone
    with _lock:
        (_recordings.append if records else _recordings.remove)(recording)
        _blocks_of_time_alone += timing_only if records else -timing_only
        if _client is not None:
            check("client_record", _client, recording, records)
            c["client_set_timing_only"](_client, keeps_time_alone())


def note(report: Object) -> None:
    """Adds a run that did not go through the client to the recordings."""
    with _lock:
        for recording in _recordings:
            check("recording_add", recording, report)

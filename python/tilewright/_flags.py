"""Options as text, and the sharing of XLA_FLAGS with jaxlib."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import _library

Options = Mapping[str, object] | Sequence[str] | str

# Where our flags go, so that child processes still inherit them.
_HIDDEN = "TILEWRIGHT_XLA_FLAGS"
_OURS = _library.option_names()
# XLA has these too, and they change no result. So they stay, and both compilers dump.
_SHARED = "xla_dump_"
# A quote counts only right after the first `=`, and an unclosed one runs to the end.
_WORD = re.compile(r"""[^\s=]*=(?:'[^']*'?|"(?:\\.|[^"\\])*"?)|\S+""", re.DOTALL)


def _name(word: str) -> str:
    return word.partition("=")[0].lstrip("-")


def _is_ours(word: str) -> bool:
    """Also true of a misspelt Tensix flag, to which we have a better answer than jaxlib."""
    return _name(word) in _OURS or _name(word).startswith("xla_tensix_")


def _words_of_xla_flags() -> list[str]:
    flags = os.environ.get("XLA_FLAGS", "")
    if flags.strip() and not flags.lstrip().startswith("-") and os.path.isfile(flags):
        flags = Path(flags).read_text(encoding="utf-8-sig", errors="surrogateescape")
    return _WORD.findall(flags)


def hide_from_jaxlib() -> None:
    """Takes our flags out of XLA_FLAGS, since jaxlib exits on one that it does not know."""
    words = _words_of_xla_flags()
    hidden = [word for word in words if _is_ours(word) and not _name(word).startswith(_SHARED)]
    if hidden:
        os.environ[_HIDDEN] = " ".join([os.environ.get(_HIDDEN, ""), *hidden]).strip()
        os.environ["XLA_FLAGS"] = " ".join(word for word in words if word not in hidden)


def _spell(name: str, value: object) -> str:
    if isinstance(value, bool):
        value = "true" if value else "false"
    elif isinstance(value, (list, tuple)):
        value = ",".join(map(str, value))
    escaped = str(value).replace("\\", "\\\\").replace('"', '\\"')
    return f'--{name.lstrip("-")}="{escaped}"'


def spelt(options: Options | None) -> str:
    """As in XLA_FLAGS."""
    if isinstance(options, Mapping):
        return " ".join(_spell(name, value) for name, value in options.items())
    return options if isinstance(options, str) else " ".join(options or ())


def for_compile(options: Options | None) -> str:
    """The environment's flags, and then those of one call."""
    inherited = [os.environ.get(_HIDDEN, ""), *filter(_is_ours, _words_of_xla_flags())]
    return " ".join([*inherited, spelt(options)]).strip()

"""Makes the simulated chip a device of JAX's, which calls `initialize` by itself."""

import atexit
import logging
import os
import sys
from typing import Any

from . import _client, _library, _profile
from ._error import Error

PLATFORM = "tensix"


def initialize() -> None:
    """Runs in every process that uses JAX, so it is quick, and never stops the CPU."""
    import jax
    from jax._src import xla_bridge

    from . import _lowerings

    asked = (jax.config.jax_platforms or "").split(",")
    if not _library.has_plugin():
        if PLATFORM in asked:
            logging.getLogger(__name__).error(
                "this build of Tilewright has no JAX plugin\n"
                "  remedy: install micromamba, and then install the package again")
        return
    # Else JAX would warn of it in each process, even in those that use the CPU alone.
    xla_bridge._nonexperimental_plugins.add(PLATFORM)
    xla_bridge.register_plugin(PLATFORM, priority=-1, library_path=str(_library.PATH),
                               options=_options)
    if PLATFORM not in asked:
        xla_bridge._backend_factories[PLATFORM].fail_quietly = True
    elif "cpu" not in asked:
        # JAX hands the arguments of every callback to the CPU.
        jax.config.update("jax_platforms", ",".join([*asked, "cpu"]))
    _lowerings.register(PLATFORM)


def _options() -> dict[str, Any]:
    import jax

    cache = jax.config.jax_enable_compilation_cache and jax.config.jax_compilation_cache_dir
    try:
        client = _client.start(os.path.join(cache, "tilewright") if cache else None)
    except Error as error:
        return {"error": str(error)}
    if path := os.environ.get("TILEWRIGHT_REPORT"):
        _report_at_exit(os.path.abspath(path))
    return {"client": client.pointer.value}


def _report_at_exit(path: str) -> None:
    profile = _profile.Profile(name=os.path.basename(sys.argv[0]) or "python").__enter__()
    process = os.getpid()

    def save() -> None:
        # A child that inherits the variable must not overwrite its parent's report with nothing.
        if os.getpid() == process and profile.report.programs:
            print(profile.report, file=sys.stderr)
            profile.report.save(path)

    atexit.register(save)

"""What the tests and the load benchmark share. They run in their runfiles."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

HLO_SERVE = os.path.abspath("tools/hlo-serve")
# Counts to its argument, and so runs for as long as one likes.
COUNT = """
HloModule count
more {
  state = (s32[], s32[]) parameter(0)
  at = s32[] get-tuple-element(state), index=0
  end = s32[] get-tuple-element(state), index=1
  ROOT more = pred[] compare(at, end), direction=NE
}
next {
  state = (s32[], s32[]) parameter(0)
  at = s32[] get-tuple-element(state), index=0
  end = s32[] get-tuple-element(state), index=1
  one = s32[] constant(1)
  further = s32[] add(at, one)
  ROOT next = (s32[], s32[]) tuple(further, end)
}
ENTRY main {
  zero = s32[] constant(0)
  end = s32[] parameter(0)
  start = (s32[], s32[]) tuple(zero, end)
  loop = (s32[], s32[]) while(start), condition=more, body=next
  ROOT reached = s32[] get-tuple-element(loop), index=0
}
"""
FOR_EVER = 2**31 - 1
# Else so long a loop is soon refused.
MANY_STEPS = f"--xla_max_steps={100 * FOR_EVER}"


class Serving(NamedTuple):
    address: str
    process: "subprocess.Popen[str]"


@contextlib.contextmanager
def serve(*flags: str) -> Iterator[Serving]:
    command = [HLO_SERVE, "--listen=127.0.0.1:0", *flags]
    environment = {"XLA_FLAGS": MANY_STEPS}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout is not None
            if not (line := process.stdout.readline()):
                raise RuntimeError(f"hlo-serve ended with status {process.wait()}")
            yield Serving(line.removeprefix("listening on ").strip(), process)
        finally:
            process.kill()


def python(*arguments: str, **environment: str) -> str:
    """What this Python prints in a process of its own."""
    return subprocess.check_output([sys.executable, *arguments], text=True,
                                   env=os.environ | environment)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never came to hold")
        time.sleep(0.005)

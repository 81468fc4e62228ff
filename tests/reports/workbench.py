"""What the tests of reports share. They run from the repository's root, or from Bazel's copy."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

TOOLS = Path(os.environ.get("TOOLS", "bazel-bin/tools")).absolute()
HERE = Path("tests/reports").absolute()
FLAX_MODEL = (HERE / "flax_model.hlo").read_text()
ATTENTION = (HERE / "attention.hlo").read_text()
NO_ADVICE = "--advise=false"
UNFUSED = "--xla_tensix_split_fusions=."

MARKUP = "</script><img src=x>"
# Its metadata holds markup, a terminal's escape, and a byte that is no UTF-8.
HOSTILE = r"""HloModule hostile
ENTRY e {
  x = f32[64,64] parameter(0)
  a = f32[64,64] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0},
    metadata={op_name="</script><img src=x>"}
  s = f32[32,64] slice(a), slice={[32:64],[0:64]}
  ROOT b = f32[32,64] dot(s, a), lhs_contracting_dims={1}, rhs_contracting_dims={0},
    metadata={op_name="<!--<script>/{{data}}\"\\\377/dot" source_line=1
              source_file="<b>\033[2J\"];\n.py"}
}"""


def product(rows: int, depth: int, columns: int, element: str = "bf16") -> str:
    return f"""ENTRY e {{
        x = {element}[{rows},{depth}] parameter(0)
        w = {element}[{depth},{columns}] parameter(1)
        ROOT y = dot(x, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
    }}"""


# Its weights take 16 GiB, and a Wormhole has 12.
TOO_LARGE = product(32, 65536, 131072)


def loop(trips: int) -> str:
    """A module that squares a matrix `trips` times."""
    return f"""HloModule loop
        more {{
          s = (s32[], bf16[64,64]) parameter(0)
          i = s32[] get-tuple-element(s), index=0
          trips = s32[] constant({trips})
          ROOT less = pred[] compare(i, trips), direction=LT
        }}
        step {{
          t = (s32[], bf16[64,64]) parameter(0)
          j = s32[] get-tuple-element(t), index=0
          one = s32[] constant(1)
          next = s32[] add(j, one)
          m = bf16[64,64] get-tuple-element(t), index=1
          square = bf16[64,64] dot(m, m), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
          ROOT u = tuple(next, square)
        }}
        ENTRY e {{
          x = bf16[64,64] parameter(0)
          zero = s32[] constant(0)
          start = tuple(zero, x)
          ROOT w = while(start), condition=more, body=step
        }}"""


class Workbench(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tool(self, name: str, *words: str, status: int = 0, stream: str = "") -> str:
        """What the tool prints to `stream`: by default its output, or its error if it fails."""
        done = subprocess.run([str(TOOLS / name), *words], cwd=self.folder,
                              env={"XLA_FLAGS": ""}, capture_output=True, encoding="utf-8")
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout if status == 0 or stream == "stdout" else done.stderr

    def run_module(self, module: str, *flags: str, status: int = 0) -> str:
        (self.folder / "m.hlo").write_text(module)
        return self.tool("hlo-run", "m.hlo", *flags, status=status)

    def load(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text(encoding="utf-8"))

    def report_of(self, module: str, *flags: str, name: str = "report.json") -> Any:
        self.run_module(module, "--timing_only", f"--report={name}", *flags)
        return self.load(name)

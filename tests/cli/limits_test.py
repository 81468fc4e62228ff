#!/usr/bin/env python3
"""Meets each limit, a full disk, a closed pipe and Ctrl-C, as a user of the tools does."""

import gzip
import os
import resource
import signal
import struct
import subprocess
import tempfile
import time
import unittest
import zipfile
from pathlib import Path

TOOLS = Path(os.environ.get("TOOLS", "tools")).absolute()
NEGATE = "e { x = f32[256,256] parameter(0) ROOT r = negate(x) }"
PLATFORMS = ["--platform=interpreter", "--platform=tensix"]
# Each of these writes the file `out` from m.hlo.
WRITERS = [
    ["hlo-opt", "m.hlo", "--o=out"],
    ["hlo-run", "m.hlo", "--outputs=out"],
    ["hlo-run", "m.hlo", "--report=out"],
    ["hlo-run", "m.hlo", "--html=out"],
    ["hlo-run", "m.hlo", "--trace=out"],
    ["hlo-opt", "m.hlo", "--stage=metalium", "--o=out"],
    ["hlo-reduce", "m.hlo", "--o=out", "--command=! grep -q negate %s"],
]


def calls(depth):
    return "c0 { x = f32[] parameter(0) ROOT r = negate(x) }" + "".join(
        f"c{i + 1} {{ x = f32[] parameter(0) ROOT r = call(x), to_apply=c{i} }}\n"
        for i in range(depth))


def tuples(depth):
    return f"e {{ x = {'(' * depth}f32[]{')' * depth} parameter(0) }}"


def dimensions(rank):
    return f"e {{ x = f32[{'1,' * (rank - 1)}2] parameter(0) ROOT r = negate(x) }}"


def loop(size, step, bound):
    """Adds `step` to a counter while that is below `bound`, and works on an array meanwhile."""
    state = f"s = (s32[], f32[{size}]) parameter(0) i = get-tuple-element(s), index=0"
    return f"""
      goes_on {{ {state} ROOT r = compare(i, s32[] constant({bound})), direction=LT }}
      body {{ {state} x = get-tuple-element(s), index=1
              ROOT r = tuple(add(i, s32[] constant({step})), negate(x)) }}
      ENTRY e {{ x = f32[{size}] parameter(0)
                 ROOT loop = while(tuple(s32[] constant(0), x)), condition=goes_on, body=body }}"""


class ToolTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write(NEGATE)

    def write(self, module):
        (self.folder / "m.hlo").write_bytes(module.encode() if isinstance(module, str) else module)

    def start(self, tool, *words, flags="", temporary=".", **options):
        options.setdefault("stdout", subprocess.DEVNULL)
        environment = {**os.environ, "XLA_FLAGS": flags, "TMPDIR": str(self.folder / temporary)}
        return subprocess.Popen([TOOLS / tool, *words], cwd=self.folder, env=environment,
                                stderr=subprocess.PIPE, text=True, **options)

    def ends_with(self, status, *command, **options):
        process = self.start(*command, **options)
        errors = process.communicate()[1]
        self.assertEqual(process.returncode, status, f"{command}: {errors}")
        return errors

    def refused_by(self, limit, *command, **options):
        errors = self.ends_with(2, *command, **options)
        self.assertIn(f"the limit --xla_max_{limit}", errors.splitlines()[0])
        self.assertIn("remedy: ", errors)


class LimitsTest(ToolTest):
    def test_each_bound_on_a_module_holds_exactly_in_each_form_and_can_be_raised(self):
        for name, make, usual, ceiling in [("call_depth", calls, 256, 1000),
                                           ("nesting", tuples, 64, 256),
                                           ("rank", dimensions, 32, 64)]:
            with self.subTest(name):
                raised = f"--xla_max_{name}={ceiling}"
                self.write(make(usual))
                self.ends_with(0, "hlo-opt", "m.hlo", "--stage=parsed")
                self.write(make(usual + 1))
                self.ends_with(0, "hlo-opt", "m.hlo", "--stage=parsed", "--o=m.pb", raised)
                self.refused_by(f"{name}={usual}", "hlo-opt", "m.hlo")
                self.refused_by(f"{name}={usual}", "hlo-run", "m.pb")
                self.write(make(ceiling))
                for platform in PLATFORMS:
                    self.ends_with(0, "hlo-run", "m.hlo", platform, flags=raised)
                self.write(make(ceiling + 1))
                self.refused_by(f"{name}={ceiling}", "hlo-reduce", "m.hlo", raised)
                self.assertIn(f"up to {ceiling}", self.ends_with(2, "hlo-opt", raised + "0"))

    def test_the_size_of_a_file(self):
        with open(self.folder / "m.hlo", "wb") as sparse:
            sparse.truncate((2 << 30) + 1)
        for tool in "hlo-opt", "hlo-run", "hlo-reduce":
            self.refused_by("file_bytes=2G", tool, "m.hlo")
        self.refused_by("file_bytes=1M", "hlo-opt", "/dev/zero", "--xla_max_file_bytes=1MiB")

    def test_what_a_file_unpacks_to(self):
        self.write(gzip.compress((NEGATE + " " * 100_000).encode()))
        for limit in "unpacked_bytes=64K", "file_bytes=64K":
            self.refused_by(limit, "hlo-opt", "m.hlo", f"--xla_max_{limit}")
        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (256, 256)}"
        with zipfile.ZipFile(self.folder / "in.npz", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("arg0.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header
                             + bytes(256 << 10))
        run = ["hlo-run", "m.hlo", "--inputs=in.npz"]
        self.ends_with(0, *run, "--xla_max_unpacked_bytes=257K")
        for limit in "unpacked_bytes=256K", "host_bytes=256K":
            self.refused_by(limit, *run, f"--xla_max_{limit}")

    def test_host_memory_counts_what_is_live(self):
        chain = "".join(f" x{i + 1} = sine(x{i})" for i in range(20))
        begin = "e { s = f32[] parameter(0) x0 = f32[256,256] broadcast(s), dimensions={}" + chain
        limit = "--xla_max_host_bytes=2M"
        for platform in PLATFORMS:
            self.write(begin + "}")
            self.ends_with(0, "hlo-run", "m.hlo", platform, limit)
            self.write(begin + f" r = tuple({', '.join(f'x{i}' for i in range(20))}) }}")
            self.refused_by("host_bytes=2M", "hlo-run", "m.hlo", platform, limit,
                            "--reference=none")
        self.write(NEGATE.replace("256", "1024"))
        self.refused_by("host_bytes=2M", "hlo-run", "m.hlo", limit)
        self.refused_by("host_bytes=2M", "hlo-opt", "m.hlo", limit, "--check_results")
        self.ends_with(0, "hlo-run", "m.hlo", limit, "--timing_only")

    def test_an_endless_loop_ends_and_a_long_one_runs(self):
        for mode in *PLATFORMS, "--timing_only":
            with self.subTest(mode):
                run = ["hlo-run", "m.hlo", mode, "--xla_max_steps=1000000"]
                self.write(loop(8, step=1, bound=500))
                self.ends_with(0, *run)
                # With all their values, these would outlast the test.
                for step in 0, -1:
                    self.write(loop(1 << 20, step, bound=1))
                    self.refused_by("steps=1000000", *run)

    def test_calls_that_double_at_each_level(self):
        self.write("c0 { x = f32[] parameter(0) ROOT r = dot(x, x) }" + "".join(
            f"c{i + 1} {{ x = f32[] parameter(0) y = call(x), to_apply=c{i}"
            f" ROOT r = call(y), to_apply=c{i} }}" for i in range(60)))
        self.refused_by("steps", "hlo-run", "m.hlo", PLATFORMS[0], "--xla_max_steps=10000")

    def test_a_short_text_cannot_ask_for_vast_shapes(self):
        wide = f"e {{ x = ({', '.join(['f32[]'] * 20_000)}) parameter(0) r = "
        for use in "tuple", "f32[] tuple", "((), f32[]) tuple-start":
            self.write(f"{wide}{use}({', '.join(['x'] * 20_000)}) }}")
            self.assertIn("far larger", self.ends_with(2, "hlo-opt", "m.hlo"))


class OutputTest(ToolTest):
    def setUp(self):
        super().setUp()
        (self.folder / "out").write_text("old")

    def assert_untouched(self):
        self.assertEqual(sorted(file.name for file in self.folder.iterdir()), ["m.hlo", "out"])
        self.assertEqual((self.folder / "out").read_text(), "old")

    def fails_on_a_full_disk(self, *command, room=64):
        def fill():
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        # ThreadSanitizer maps a temporary file if it can make one, and dies if that is cut short.
        errors = self.ends_with(2, *command, preexec_fn=fill, temporary="missing")
        self.assertIn("cannot write", errors)

    def test_a_disk_that_fills(self):
        for command in WRITERS:
            self.fails_on_a_full_disk(*command)
            self.assert_untouched()

    def test_a_disk_that_fills_under_the_page_of_a_saved_report(self):
        self.ends_with(0, "hlo-run", "m.hlo", "--report=r.json")
        self.fails_on_a_full_disk("hlo-report", "r.json", "--html=out")
        (self.folder / "r.json").unlink()
        self.assert_untouched()

    def test_a_disk_that_fills_during_an_export(self):
        def files(folder):
            return {file.relative_to(folder): file.read_bytes()
                    for file in folder.rglob("*") if file.is_file()}

        export = ["hlo-opt", "m.hlo", "--stage=metalium"]
        self.ends_with(0, *export, "--o=whole/")
        whole = files(self.folder / "whole")
        self.fails_on_a_full_disk(*export, "--o=cut/", room=max(map(len, whole.values())) - 1)
        self.assertLess(files(self.folder / "cut").items(), whole.items())
        self.ends_with(0, *export, "--o=cut/")
        self.assertEqual(files(self.folder / "cut"), whole)

    def test_a_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for command in (["hlo-opt", "m.hlo"], ["hlo-run", "m.hlo"], ["hlo-fuzz", "--modules=1"],
                        WRITERS[-1]):
            self.assertIn("Broken pipe", self.ends_with(2, *command, stdout=writer))

    def test_ctrl_c_while_a_command_is_reduced(self):
        process = self.start(*WRITERS[-1][:-1], "--command=touch %s.began; sleep 1000")
        while not list(self.folder.glob("*/*.began")):
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        process.communicate()
        self.assert_untouched()

    def test_a_signal_while_a_file_is_written(self):
        self.write(NEGATE.replace("256", "2048"))
        for number in signal.SIGINT, signal.SIGTERM:
            process = self.start(*WRITERS[1], PLATFORMS[0])
            while process.poll() is None and not self.is_writing(process.pid):
                pass
            process.send_signal(number)
            process.communicate()
            if (self.folder / "out").stat().st_size > len("old"):
                self.assertTrue(zipfile.is_zipfile(self.folder / "out"))
                (self.folder / "out").write_text("old")
            self.assert_untouched()

    def is_writing(self, pid):
        try:
            files = [file.readlink() for file in Path(f"/proc/{pid}/fd").iterdir()]
        except OSError:
            return False
        return any(file.parent == self.folder.resolve() and file.name != "m.hlo" for file in files)


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/env python3
"""tilewright.compile, with NumPy alone: the same tests in this process and against a server."""

import json
import os
import signal
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tilewright
from serving import COUNT, FOR_EVER, MANY_STEPS, python, serve

ACCUMULATE = """
HloModule accumulate, input_output_alias={ {0}: (0, {}, may-alias) }
ENTRY main {
  total = f32[3,33] parameter(0)
  x = f32[3,33] parameter(1)
  sum = f32[3,33] add(total, x)
  negated = f32[3,33] negate(x)
  ROOT both = (f32[3,33], f32[3,33]) tuple(sum, negated)
}
"""
X = np.arange(99, dtype=np.float32).reshape(3, 33)


def identity(shape):
    return f"e {{ x = {shape} parameter(0)\n ROOT r = {shape} copy(x) }}"


class Everywhere:
    server = None

    def compile(self, module, **options):
        return tilewright.compile(module, server=self.server, **options)

    def assert_fails(self, code, message, call, *arguments, **options):
        with self.assertRaisesRegex(tilewright.Error, message) as caught:
            call(*arguments, **options)
        self.assertEqual(caught.exception.code, code)

    def test_runs_and_reports(self):
        program = self.compile(ACCUMULATE)
        total, negated = program(X, np.asfortranarray(X).astype(">f4"))
        np.testing.assert_array_equal(total, 2 * X)
        np.testing.assert_array_equal(negated, -X)
        self.assertGreater(program.last_report.cycles, 0)
        self.assertEqual(program.estimate().cycles, program.last_report["cycles"])
        self.assertEqual(self.compile(ACCUMULATE).origin, "memory")

    def test_a_program_keeps_its_chips_in_the_cache_and_when_it_is_saved(self):
        total = "sum { a = f32[] parameter(0)\n b = f32[] parameter(1)\n c = f32[] add(a, b) }\n"
        sharded = total + """e { x = f32[8] parameter(0), sharding={devices=[4]<=[4]}
          s = f32[] reduce(x, f32[] constant(0)), dimensions={0}, to_apply=sum }"""
        replicated = "HloModule m, replica_count=2\n" + total + """e { x = f32[8] parameter(0)
          s = f32[8] all-reduce(x), to_apply=sum }"""
        x = np.arange(8, dtype=np.float32)
        for module, chips, wanted in ((sharded, 4, 28), (replicated, 2, 2 * x)):
            first = self.compile(module)
            for program in (first, self.compile(module),
                            tilewright.load(first.save(), server=self.server)):
                np.testing.assert_array_equal(program(x), wanted)
                self.assertEqual(program.last_report.chips, chips)

    def test_a_report_prints_as_its_summary(self):
        self.assertRegex(str(self.compile(ACCUMULATE).estimate()),
                         "^accumulate on wormhole 8x8\n(.*\n)* +device time .*\n(.*\n)*Slowest")

    def test_an_estimate_follows_the_arguments_that_it_is_given(self):
        program = self.compile(COUNT)
        self.assertEqual([loop["iterations"] for loop in program.estimate(9).loops], [9])
        self.assertIsNone(program.estimate(None).device_seconds)

    def test_each_run_draws_anew_and_each_program_starts_from_its_seed(self):
        module = ("e { r = f32[8] rng(f32[] constant(0), f32[] constant(1)),"
                  " distribution=rng_uniform }")
        first, again = self.compile(module), self.compile(module)
        draws = [first().tolist(), first().tolist()]
        self.assertNotEqual(draws[0], draws[1])
        self.assertEqual([again().tolist(), again().tolist()], draws)

    def test_a_warning_comes_from_the_cache_too(self):
        for _ in range(2):
            with self.assertWarnsRegex(UserWarning, "rematerialization"):
                self.compile(ACCUMULATE,
                             compiler_options="--xla_disable_hlo_passes=rematerialization")

    def test_a_hazard_draws_a_warning(self):
        program = self.compile("""e {
          x = bf16[32,32] parameter(0)
          y = f32[32,32] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0} }""")
        with self.assertWarnsRegex(RuntimeWarning, "in dot.*NaN reached the matrix unit"):
            program(np.full((32, 32), np.nan, np.float32))

    def test_a_donated_buffer_is_used_up_and_others_last(self):
        program = self.compile(ACCUMULATE)
        first, x = program.put(0, X), program.put(1, X)
        total = first
        for _ in range(3):
            total, negated = program.execute([total, x], keep_on_device=[0]).results
        np.testing.assert_array_equal(total, 4 * X)
        self.assertIsInstance(total, tilewright.Buffer)
        self.assertIsInstance(negated, np.ndarray)
        self.assertEqual((first.is_deleted(), x.is_deleted()), (True, False))
        self.assert_fails("FAILED_PRECONDITION", "donated", program, first, x)
        # A refused call uses nothing up.
        self.assert_fails("INVALID_ARGUMENT", r"argument 1 is f32\[33,3\]", program, total, X.T)
        np.testing.assert_array_equal(total, 4 * X)

    def test_element_types(self):
        for shape, given, expected in [
            ("bf16[3]", np.float32([1 + 2**-8, 1 + 3 * 2**-8, np.nan]), [1, 1 + 2**-6, np.nan]),
            ("s4[2]", np.int8([-8, 7]), [-8, 7]),
            ("pred[2]", [True, False], [True, False]),
            ("c64[]", 1 + 2j, 1 + 2j),
            ("u32[0,3]", np.zeros((0, 3), np.uint32), np.zeros((0, 3))),
            ("s32[<=5]", [1, 2, 3], [1, 2, 3]),
        ]:
            with self.subTest(shape):
                np.testing.assert_array_equal(self.compile(identity(shape))(given), expected)

    def test_a_token_travels_as_none(self):
        self.assertEqual(self.compile("e { ROOT t = token[] parameter(0) }")(None).size, 0)

    def test_arrays_and_modules_larger_than_a_message(self):
        x = np.arange(3 << 19, dtype=np.int32)
        module = identity(f"s32[{x.size}]") + " " * (5 << 20)
        program = self.compile(module, platform="interpreter")
        np.testing.assert_array_equal(program(x), x)
        np.testing.assert_array_equal(program.put(0, x), x)

    def test_bad_input_fails_one_call(self):
        program = self.compile(identity("s32[2]"))
        invalid = "INVALID_ARGUMENT"
        self.assert_fails(invalid, r"(?s)m\.hlo:1:.*unknown opcode 'exp'.*remedy", self.compile,
                          "e { ROOT y = f32[] exp() }", file_name="m.hlo")
        self.assert_fails(invalid, "did you mean --xla_tensix_grid", self.compile, ACCUMULATE,
                          compiler_options={"xla_tensix_gird": "2x2"})
        self.assert_fails(invalid, "takes 1 arguments, not 0", program)
        self.assert_fails(invalid, r"argument 0 is f64\[2\]", program, [1.5, 2])
        self.assert_fails(invalid, r"argument 0 is s64\[2\]", program, [1 << 40, 2])
        self.assert_fails(invalid, "elements of type object", program, None)
        self.assert_fails(invalid, "has no argument 1", program.put, 1, [1, 2])
        np.testing.assert_array_equal(program([1, 2]), [1, 2])

    def test_options_hold_for_one_call(self):
        module = "e { x = f32[256,256] parameter(0)\n ROOT r = f32[256,256] tanh(x) }"
        with self.assertWarnsRegex(UserWarning, "ignoring --xla_cpu_use_xnnpack"):
            narrow = self.compile(module, compiler_options={"xla_tensix_grid": "2x1",
                                                            "xla_cpu_use_xnnpack": True})
        self.assertEqual(narrow.estimate().kernels[0]["cores"], 2)
        self.assertGreater(self.compile(module).estimate().kernels[0]["cores"], 2)

    def test_inspects_saves_and_loads(self):
        program = self.compile(ACCUMULATE)
        kernel = program.estimate().kernels[0]["name"]
        self.assertIn(kernel, program.stage("plan"))
        self.assertIn(kernel, json.dumps(program.launch_config()))
        saved = program.save()
        np.testing.assert_array_equal(tilewright.load(saved, server=self.server)(X, X)[0], 2 * X)
        with self.assertRaisesRegex(tilewright.Error, "damaged"):
            tilewright.load(saved[:-1] + bytes([saved[-1] ^ 1]), server=self.server)

    def test_a_report_is_a_page(self):
        report = self.compile(ACCUMULATE).estimate()
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        report.save(folder / "report.html")
        report.save(folder / "report.json")
        self.assertIn("accumulate", (folder / "report.html").read_text())
        self.assertEqual(json.loads((folder / "report.json").read_text()), dict(report))
        self.assertRegex(report._repr_html_(), r'^<iframe [^<>]*srcdoc="[^"<>]+"></iframe>$')

    def test_threads_share_a_program(self):
        program = self.compile(COUNT)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(program, range(20))), list(range(20)))

    def test_a_timeout_or_ctrl_c_ends_a_run(self):
        program = self.compile(COUNT, compiler_options=MANY_STEPS)
        self.assert_fails("DEADLINE_EXCEEDED", "", program, FOR_EVER, timeout=0.05)
        # The timer's thread gets its turn only if the run has released the GIL.
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            program(FOR_EVER)
        self.assertEqual(program(3), 3)


class InProcessTest(Everywhere, unittest.TestCase):
    def test_import_takes_our_flags_out_of_xla_flags_and_keeps_them(self):
        others = """--xla_gpu_other="a --xla_tensix_grid=9x9" --xla_dump_hlo_as_dot=false"""
        flags = f"--xla_tensix_grid='1x1' {others} --xla_gpu_transpose_to_bitcast=false"
        file = Path(self.enterContext(tempfile.TemporaryDirectory()), "flags")
        file.write_text(flags)
        child = f"import tilewright; print(tilewright.compile({ACCUMULATE!r}).estimate().device)"
        code = ("import os, subprocess, sys, tilewright\n"
                "print(os.environ['XLA_FLAGS'], 'grpc' in sys.modules, flush=True)\n"
                f"subprocess.run([sys.executable, '-c', {child!r}])")
        for value in (flags, str(file)):
            self.assertEqual(python("-c", code, XLA_FLAGS=value), f"{others} False\nwormhole 1x1\n")

    def test_a_cache_folder_serves_another_process(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        code = ("import tilewright\n"
                f"print(tilewright.compile({COUNT!r}, cache_folder={folder!r}).origin)")
        self.assertEqual(python("-c", code) + python("-c", code), "compiled\ndisk\n")


class OnServerTest(Everywhere, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        address = cls.enterClassContext(serve()).address
        cls.server = cls.enterClassContext(tilewright.Server(address))


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/env python3
"""What the device cannot run is refused with its place, the cause and a remedy."""

import tempfile
import unittest

from harness import DeviceTest, run

SOURCE = 'metadata={source_file="model.py" source_line=42}'


def module_of(operand, root):
    return f"ENTRY main {{\n  x = {operand}\n  ROOT r = {root}, {SOURCE}\n}}"


LACKING = {
    "f64": module_of("f64[4] parameter(0)", "f64[4] sine(x)"),
    "c64": module_of("c64[4] parameter(0)", "c64[4] multiply(x, x)"),
    "f8e5m2": module_of("f8e5m2[4] parameter(0)", "f8e5m2[4] negate(x)"),
    "cholesky": module_of("f32[1,1] parameter(0)", "f32[1,1] cholesky(x), lower=true"),
}
NEGATE = module_of("f32[4] parameter(0)", "f32[4] negate(x)")


class RefusalsTest(DeviceTest):
    def assert_refused(self, first_line, module, *flags):
        done = run(module, *flags)
        self.assertEqual(done.status, 2, done.errors)
        self.assertRegex(done.errors.partition("\n")[0], first_line)
        self.assertIn("remedy: ", done.errors)
        self.assertEqual((done.report, done.results), (None, {}))

    def test_what_the_chip_lacks_is_refused_or_named_as_a_fallback(self):
        for reason, module in LACKING.items():
            with self.subTest(reason):
                self.assert_refused(rf"m.hlo:3:\d+ \(model.py:42\): %r: .*{reason}", module)
                done = run(module, "--xla_tensix_host_fallback=true")
                self.assertEqual((done.status, done.report["host_instructions"]), (0, ["r"]))
                self.assertRegex(done.summary, "on the host +r\n")

    def test_what_nothing_can_run(self):
        call = module_of("f32[4] parameter(0)", 'f32[4] custom-call(x), custom_call_target="mine"')
        self.assert_refused(r"model.py:42.*%r: .*custom-call", call)
        self.assert_refused(r"model.py:42.*%r: .*mine", call, "--xla_tensix_host_fallback=true")

    def test_an_elided_constant(self):
        self.assert_refused(r"m.hlo:2:.*%x.*\{\.\.\.\}",
                            NEGATE.replace("parameter(0)", "constant({...})"))

    def test_more_than_the_dram_holds(self):
        self.assert_refused("m.hlo: .*GiB of DRAM", NEGATE.replace("[4]", "[65536,65536]"),
                            "--timing_only")

    def test_an_array_whose_padding_cannot_be_counted(self):
        vast = f"pred[{2**60},1]"
        self.assert_refused("m.hlo: %x .* far too large",
                            module_of(f"{vast} parameter(0)", f"{vast} not(x)"), "--timing_only")

    def test_a_kernel_that_would_run_for_days(self):
        module = f"""add {{ a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = add(a, b) }}
            ENTRY main {{
              x = f32[{2**25},{2**25}] iota(), iota_dimension=0
              ROOT r = reduce(x, f32[] constant(0)), dimensions={{0,1}}, to_apply=add
            }}"""
        self.assert_refused("m.hlo:4:.* cycles, more than .*--xla_max_steps", module,
                            "--timing_only")

    def test_a_product_whose_terms_cannot_be_counted(self):
        vast = f"bf16[{2**29},{2**29}]"
        dot = f"{vast} dot(x, x), lhs_contracting_dims={{0}}, rhs_contracting_dims={{0}}"
        self.assert_refused("%r: .*too many terms", module_of(f"{vast} parameter(0)", dot),
                            "--timing_only")

    def test_more_runtime_arguments_than_a_core_takes(self):
        with tempfile.NamedTemporaryFile("w") as device:
            print("format_version: 1 base: 'wormhole' cores { max_runtime_arguments: 1 }",
                  file=device, flush=True)
            self.assert_refused(r"model.py:42.*runtime arguments.* 1 is free", NEGATE,
                                f"--xla_tensix_device={device.name}")

    def test_a_loop_that_does_not_end(self):
        self.assert_refused("%loop: .*not end within", """
          goes_on { x = f32[] parameter(0) ROOT r = pred[] compare(x, x), direction=EQ }
          step { x = f32[] parameter(0) ROOT r = sine(x) }
          ENTRY main { x = f32[] parameter(0) ROOT loop = while(x), condition=goes_on, body=step }
        """, "--xla_max_steps=10000")

    def test_bad_options(self):
        for first_line, flag in [
            ("grid.*9x9.*8x8", "--xla_tensix_grid=9x9"),
            ("l1_bytes.*minimum", "--xla_tensix_l1_bytes=1000"),
            ("grayskull", "--xla_tensix_device=grayskull"),
            ("xla_tensix_gird", "--xla_tensix_gird=2x2"),
            ("split_fusions", "--xla_tensix_split_fusions=("),
            ("math_fidelity", "--xla_tensix_math_fidelity=hifi5"),
            ("activation_format", "--xla_tensix_activation_format=bfp4"),
            ("weight_format", "--xla_tensix_weight_format=bfp8:("),
        ]:
            with self.subTest(flag):
                self.assert_refused(first_line, NEGATE, flag)


if __name__ == "__main__":
    unittest.main()

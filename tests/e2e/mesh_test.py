#!/usr/bin/env python3
"""Modules on several chips."""

import math
import unittest

from harness import run

SUM = "sum {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT s = f32[] add(a, b)\n}\n"
ALL = "channel_id=1, replica_groups={{0,1,2,3}}"
GLOBAL = ALL + ", use_global_device_ids=true"
FOUR = "sharding={devices=[4]<=[4]}"
COUNTING = [((16,), [float(i) for i in range(16)])]

SHARDY = r"""HloModule m, frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["a"=4]>}}
ENTRY main {
  x = f32[16] parameter(0)
  own = f32[4] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape",
    frontend_attributes={xla.sdy.in_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\"}]>]>"}
  turned = f32[4] reverse(own), dimensions={0}
  ROOT y = f32[16] custom-call(turned), custom_call_target="xla.sdy.LocalToGlobalShape",
    frontend_attributes={xla.sdy.out_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\"}]>]>"}
}"""

PRODUCT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"


def two_layers(batch, width, hidden, *shardings):
    x, up, down = (f", sharding={sharding}" for sharding in shardings) if shardings else [""] * 3
    return f"""HloModule two_layers
ENTRY main {{
  x = bf16[{batch},{width}] parameter(0){x}
  up = bf16[{width},{hidden}] parameter(1){up}
  down = bf16[{hidden},{width}] parameter(2){down}
  h = bf16[{batch},{hidden}] dot(x, up), {PRODUCT}
  t = bf16[{batch},{hidden}] tanh(h)
  ROOT y = bf16[{batch},{width}] dot(t, down), {PRODUCT}
}}"""


def cut_in(chips, batch=64, width=128, hidden=512):
    """By columns, and then by rows."""
    return two_layers(batch, width, hidden, "{replicated}", f"{{devices=[1,{chips}]<=[{chips}]}}",
                      f"{{devices=[{chips},1]<=[{chips}]}}")


def partitioned(body, name="main"):
    """Device p has 4p to 4p + 3 in `x`."""
    return (f"HloModule m, num_partitions=4\n{SUM}"
            f"ENTRY {name} {{\n x = f32[4] parameter(0), {FOUR}\n {body}\n}}")


def flops(report):
    return sum(kernel["matrix_flops"] for kernel in report["kernels"])


class MeshTest(unittest.TestCase):
    def passing(self, module, *flags, **options):
        done = run(module, *flags, **options)
        self.assertEqual(done.status, 0, done.summary + done.errors)
        return done

    def test_each_collective_gives_its_values(self):
        pairs = "channel_id=1, source_target_pairs={{0,1},{1,2},{2,3}}"
        cases = {
            f"ROOT r = f32[4] all-reduce(x), {GLOBAL}, to_apply=sum": [24, 28, 32, 36] * 4,
            f"ROOT r = f32[1] reduce-scatter(x), {GLOBAL}, dimensions={{0}}, to_apply=sum":
                [24, 28, 32, 36],
            f"ROOT r = f32[16] all-gather(x), {GLOBAL}, dimensions={{0}}": [*range(16)] * 4,
            f"ROOT r = f32[4] all-to-all(x), {ALL}, dimensions={{0}}":
                [4 * j + i for i in range(4) for j in range(4)],
            f"ROOT r = f32[4] collective-permute(x), {pairs}": [0] * 4 + [*range(12)],
            "ROOT r = f32[4] collective-broadcast(x), channel_id=1, replica_groups={{2,0,1}}":
                [8, 9, 10, 11] * 3 + [0] * 4,
            f"s = (f32[4], f32[16]) all-gather-start(x), {GLOBAL}, dimensions={{0}}\n"
            "ROOT r = f32[16] all-gather-done(s)": [*range(16)] * 4,
            "p = u32[] partition-id()\n f = f32[] convert(p)\n ROOT r = f32[1] reshape(f)":
                [0, 1, 2, 3],
        }
        for body, wanted in cases.items():
            for platform in ("tensix", "interpreter"):
                with self.subTest(body=body, platform=platform):
                    done = self.passing(partitioned(f"{body}, {FOUR}"), f"--platform={platform}",
                                        arguments=COUNTING)
                    self.assertEqual(done.values(), wanted)

    def test_replicas_add_up(self):
        module = (f"HloModule m, replica_count=3\n{SUM}ENTRY main {{\n i = u32[] replica-id()\n"
                  "f = f32[] convert(i)\n ROOT r = f32[] all-reduce(f), to_apply=sum\n}")
        self.assertEqual(self.passing(module).values(), [3])

    def test_shardy_regions_see_their_own_blocks(self):
        self.assertEqual(self.passing(SHARDY, arguments=COUNTING).values(),
                         [i ^ 3 for i in range(16)])

    def test_results_of_a_partitioned_module_follow_its_arguments(self):
        done = self.passing(partitioned("ROOT r = f32[4] negate(x)", "main_spmd"),
                            arguments=COUNTING)
        self.assertEqual(done.values(), [-i for i in range(16)])

    def test_a_result_that_cannot_be_placed_is_refused(self):
        done = run(partitioned("ROOT r = u32[] partition-id()"))
        self.assertEqual(done.status, 2)
        self.assertIn("give the root a sharding", done.errors)

    def test_work_and_weights_are_shared(self):
        one = self.passing(cut_in(1)).report
        for chips, system in ((2, "n300"), (8, "t3k"), (16, "galaxy")):
            module = cut_in(chips)
            report = self.passing(module).report
            self.assertEqual(report["chips"], chips)
            self.assertIn(system, report["device"])
            self.assertEqual(flops(report) * chips, flops(one))
            self.assertEqual(report["argument_bytes"], 2 * (64 * 128 + 2 * 128 * 512 / chips))
            self.assertEqual(report["host_instructions"], [])
            self.assertEqual([c["operation"] for c in report["collectives"]],
                             ["all-reduce bf16[64,128]"])
            self.assertGreaterEqual(report["ethernet_bytes"], 2 * (chips - 1) * 2 * 64 * 128)
            self.assertEqual(report["cycles"],
                             sum(each["cycles"] for each in report["kernels"]
                                 + report["collectives"]))
            self.assertEqual(self.passing(module, "--timing_only").report["cycles"],
                             report["cycles"])

    def test_a_collective_runs_beside_its_product(self):
        module = cut_in(2, 16384, 1024, 8192)
        beside = self.passing(module, "--timing_only").report
        alone = self.passing(module, "--timing_only",
                             "--xla_tensix_overlap_collectives=false").report
        collective, = beside["collectives"]
        product, = (k for k in beside["kernels"] if k["name"] == collective["beside"])
        self.assertEqual(collective["cycles"] + collective["saved_cycles"],
                         alone["collectives"][0]["cycles"])
        self.assertLess(beside["cycles"], alone["cycles"])
        # The product gives up two rows of eight, and neither of the two gets quicker.
        self.assertGreater(collective["cycles"], product["cycles"] / 3)
        self.assertGreater(collective["cycles"] + product["cycles"],
                           alone["collectives"][0]["cycles"])

    def test_a_sum_cannot_start_before_its_only_block_is_made(self):
        report = self.passing(cut_in(2), "--timing_only").report
        self.assertEqual([c["saved_cycles"] for c in report["collectives"]], [0])

    def test_a_gather_sends_plain_rows_if_its_blocks_end_within_tiles(self):
        def bytes_sent(width):
            module = f"""HloModule m
ENTRY main {{
  x = f32[250,{2 * width}] parameter(0), sharding={{devices=[1,2]<=[2]}}
  ROOT y = f32[250,{2 * width}] negate(x), sharding={{replicated}}
}}"""
            collective, = self.passing(module).report["collectives"]
            return collective["bytes"]

        page = 4096
        self.assertEqual(bytes_sent(128), 8 * 4 * page)
        self.assertEqual(bytes_sent(120), math.ceil(250 * 120 / 1024) * page)

    def chosen(self, module, *flags):
        report = self.passing(module, "--timing_only", *flags).report
        return [argument["spec"] for argument in report["chosen_shardings"]["arguments"]], report

    def test_a_large_batch_is_cut(self):
        specs, report = self.chosen(two_layers(65536, 512, 512), "--xla_tensix_device=t3k")
        self.assertEqual(specs, ["P('x')", "P()", "P()"])
        self.assertEqual((report["chips"], report["collectives"]), (8, []))

    def test_large_layers_are_cut_by_columns_and_then_rows(self):
        specs, report = self.chosen(two_layers(32, 4096, 16384), "--xla_tensix_chips=4")
        self.assertEqual(specs, ["P()", "P(None, 'x')", "P('x')"])
        written = cut_in(4, 32, 4096, 16384)
        self.assertEqual(report["cycles"], self.passing(written, "--timing_only").report["cycles"])

    def test_weights_that_do_not_fit_are_cut_even_under_a_large_batch(self):
        layers = 120
        lines = ["h0 = bf16[131072,8192] parameter(0)"]
        for i in range(1, layers + 1):
            lines += [f"w{i} = bf16[8192,8192] parameter({i})",
                      f"h{i} = bf16[131072,8192] dot(h{i - 1}, w{i}), {PRODUCT}"]
        module = "HloModule deep\nENTRY main {\n" + "\n".join(lines) + "\n}"
        specs, report = self.chosen(module, "--xla_tensix_device=t3k")
        self.assertEqual(specs[0], "P('x')")
        self.assertNotIn("P()", specs)
        self.assertEqual({c["operation"].split()[0] for c in report["collectives"]}, {"all-gather"})

    def test_chosen_shardings_give_the_right_values(self):
        done = self.passing(two_layers(2048, 128, 128), "--xla_tensix_device=n300")
        self.assertEqual(done.report["comparison"]["verdict"], "match")
        self.assertIn("Chosen shardings, on Mesh(np.reshape(jax.devices()[:2], (2,)), ('x',))",
                      done.summary)

    def test_one_chip_is_kept_if_it_is_quickest_or_asked_for(self):
        tiny = self.passing(two_layers(1, 32, 32), "--xla_tensix_device=t3k")
        self.assertEqual(tiny.report["chips"], 1)
        self.assertIn("no sharding was found", tiny.errors)
        kept = self.passing(two_layers(65536, 512, 512), "--timing_only", "--xla_tensix_device=t3k",
                            "--xla_tensix_auto_sharding=false")
        self.assertEqual(kept.report["chips"], 1)

    def test_a_system_that_is_too_small_says_so(self):
        done = run(partitioned(f"ROOT r = f32[4] negate(x), {FOUR}", "main_spmd"),
                   "--xla_tensix_device=n300")
        self.assertEqual(done.status, 2)
        self.assertIn("needs 4 chips, and n300 has 2", done.errors)

    def test_a_collective_that_some_devices_skip_is_an_error(self):
        module = partitioned(
            "p = u32[] partition-id()\n k = s32[] convert(p)\n"
            f"ROOT r = f32[4] conditional(k, x, x), branch_computations={{adds, skips}}, {FOUR}")
        branches = (f"adds {{\n v = f32[4] parameter(0)\n ROOT t = f32[4] all-reduce(v), {GLOBAL}, "
                    "to_apply=sum\n}\nskips {\n ROOT w = f32[4] parameter(0)\n}\n")
        done = run(module.replace("ENTRY", branches + "ENTRY"))
        self.assertEqual(done.status, 2)
        self.assertIn("waits here for another that never comes", done.errors)


if __name__ == "__main__":
    unittest.main()

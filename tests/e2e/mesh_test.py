#!/usr/bin/env python3
"""Modules on several chips."""

import unittest

from harness import run

SUM = "sum {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT s = f32[] add(a, b)\n}\n"
ALL = "channel_id=1, replica_groups={{0,1,2,3}}"
GLOBAL = ALL + ", use_global_device_ids=true"
FOUR = "sharding={devices=[4]<=[4]}"
COUNTING = [((16,), [float(i) for i in range(16)])]

MLP = """HloModule mlp
ENTRY main {
  x = bf16[64,128] parameter(0), sharding={replicated}
  up = bf16[128,512] parameter(1), sharding={devices=[1,N]<=[N]}
  down = bf16[512,128] parameter(2), sharding={devices=[N,1]<=[N]}
  h = bf16[64,512] dot(x, up), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  t = bf16[64,512] tanh(h)
  ROOT y = bf16[64,128] dot(t, down), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}"""

SHARDY = r"""HloModule m, frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["a"=4]>}}
ENTRY main {
  x = f32[16] parameter(0)
  own = f32[4] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape",
    frontend_attributes={xla.sdy.in_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\"}]>]>"}
  turned = f32[4] reverse(own), dimensions={0}
  ROOT y = f32[16] custom-call(turned), custom_call_target="xla.sdy.LocalToGlobalShape",
    frontend_attributes={xla.sdy.out_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\"}]>]>"}
}"""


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
        one = self.passing(MLP.replace("N]", "1]").replace("[N", "[1")).report
        for chips, system in ((2, "n300"), (8, "t3k"), (16, "galaxy")):
            module = MLP.replace("N]", f"{chips}]").replace("[N", f"[{chips}")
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

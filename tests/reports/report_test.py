#!/usr/bin/env python3
"""Layers and losses in a report, and saved reports in hlo-report."""

import json
import re
import unittest

from workbench import ATTENTION, FLAX_MODEL, HERE, HOSTILE, NO_ADVICE, UNFUSED, Workbench, product


def python_line(text):
    lines = (HERE / "flax_model.py").read_text().splitlines()
    [number] = [i + 1 for i, line in enumerate(lines) if text in line]
    return f"flax_model.py:{number}"


class ReportTest(Workbench):
    def test_names_the_layers_and_lines_of_a_flax_model(self):
        lines = {"Model/log_softmax": python_line("axis=0")}
        for block in ["Model/Block_0", "Model/Block_1"]:
            lines[f"{block}/up"] = python_line('name="up"')
            lines[f"{block}/relu"] = python_line("nn.relu")
            lines[f"{block}/down"] = python_line('name="down"')

        def found(*flags):
            kernels = self.report_of(FLAX_MODEL, *flags)["kernels"]
            return {(kernel["layer"], kernel["python_line"]) for kernel in kernels}

        self.assertEqual(found(UNFUSED), set(lines.items()))
        self.assertLessEqual(found(), set(lines.items()))

    def test_losses_and_roofline_add_up_to_the_time(self):
        for module, limit in [(FLAX_MODEL, "DRAM"), (product(2048, 2048, 2048), "matrix unit")]:
            report = self.report_of(module, "--html=/dev/null", NO_ADVICE)
            self.assertEqual(report["roofline_limit"], limit)
            lost = [loss["cycles"] for loss in report["losses"]]
            self.assertEqual(lost, sorted(lost, reverse=True))
            roofline = report["roofline_seconds"] * report["chip"]["clock_hz"]
            self.assertAlmostEqual(sum(lost) + roofline, report["cycles"],
                                   delta=len(report["kernels"]))
            self.assertEqual(self.report_of(module)["losses"], report["losses"][:3])

    def test_a_kernel_is_labelled_by_its_main_work(self):
        kernels = self.report_of(ATTENTION)["kernels"]
        [attention] = [kernel for kernel in kernels if "softmax" in kernel["work"]]
        self.assertRegex(attention["operation"], r"^attention bf16\[2048,64\] by bf16\[2048,64\]")
        self.assertEqual(attention["layer"], "Model/attention")

        [kernel] = self.report_of("""ENTRY e {
          x = bf16[256,128] parameter(0)
          wide = bf16[128,512] parameter(1)
          slim = bf16[512,32] parameter(2)
          a = dot(x, wide), lhs_contracting_dims={1}, rhs_contracting_dims={0},
            metadata={op_name="wide/dot"}
          ROOT b = dot(a, slim), lhs_contracting_dims={1}, rhs_contracting_dims={0},
            metadata={op_name="slim/dot"}
        }""", "--xla_tensix_grid=2x2")["kernels"]
        self.assertEqual((kernel["layer"], kernel["layers"]), ("wide", ["wide", "slim"]))
        self.assertEqual(kernel["operation"], "dot bf16[256,128] by bf16[128,512] (+1)")

    def test_equal_layers_share_their_details(self):
        report = self.report_of(FLAX_MODEL, "--html=/dev/null", NO_ADVICE, UNFUSED)
        codes = {kernel["details"]["code"] for kernel in report["kernels"]}
        self.assertLess(len(codes), len(report["kernels"]))
        self.assertEqual(len(report["texts"]), 2 * len(codes))

    def test_metadata_stays_text_in_summaries_and_dumps(self):
        summary = self.run_module(HOSTILE, "--xla_dump_to=dump", "--xla_dump_hlo_as_dot")
        self.assertIn(r'<b>\x1b[2J"];\x0a.py:1', summary)
        graphs = list((self.folder / "dump").glob("*.dot"))
        self.assertEqual(len(graphs), 2)
        for graph in graphs:
            self.assertIn("<b>", graph.read_text())
            self.assertNotRegex(re.sub(r'"(\\.|[^"\\\n])*"', "", graph.read_text()), r'[<"]|\.py')

    def test_metadata_stays_text_in_errors(self):
        module = r"""ENTRY e { x = f64[4] parameter(0)
            ROOT y = negate(x), metadata={source_file="\033[2J" source_line=1} }"""
        error = self.run_module(module, "--xla_tensix_host_fallback=false", status=2)
        self.assertIn(r"(\x1b[2J:1)", error)

    def test_names_in_a_proto_reach_neither_paths_nor_dot_syntax(self):
        (self.folder / "m.hlo").write_text(HOSTILE)
        proto = self.tool("hlo-opt", "m.hlo", "--emit_proto")
        proto = proto.replace('"hostile"', '"../../up"').replace('"x"', r'"x\"];<b>"')
        self.assertIn("../../up", proto)
        self.run_module(proto, "--xla_dump_to=a/b", "--xla_dump_hlo_as_dot")
        written = [path for path in self.folder.rglob("*.*") if path.name != "m.hlo"]
        self.assertEqual({path.parent for path in written}, {self.folder / "a/b"})
        for graph in self.folder.rglob("*.dot"):
            self.assertNotIn('x"]', graph.read_text())


class SavedReportTest(Workbench):
    def test_a_saved_report_gives_the_same_summary_and_page(self):
        summary = self.run_module(HOSTILE, "--report=r.json", "--html=run.html")
        self.assertEqual(self.tool("hlo-report", "r.json", "--html=saved.html"), summary)
        self.assertEqual((self.folder / "saved.html").read_bytes(),
                         (self.folder / "run.html").read_bytes())

    def test_the_first_format_opens_whole(self):
        self.tool("hlo-report", str(HERE / "report_v1.json"), "--html=page.html")
        page = (self.folder / "page.html").read_text(encoding="utf-8")
        self.assert_holds(json.loads(re.search('id="data">(.*?)</script>', page)[1]),
                          json.loads((HERE / "report_v1.json").read_text()))

    def assert_holds(self, read, saved):
        """Later releases may add fields."""
        if isinstance(saved, dict):
            for key in saved:
                self.assert_holds(read[key], saved[key])
        elif isinstance(saved, list):
            for pair in zip(read, saved, strict=True):
                self.assert_holds(*pair)
        else:
            self.assertEqual(read, saved)

    def test_a_comparison_names_the_flag_and_the_kernels(self):
        before = self.report_of(FLAX_MODEL, name="a.json")
        after = self.report_of(FLAX_MODEL, "--xla_tensix_grid=2x2", name="b.json")
        printed = self.tool("hlo-report", "a.json", "b.json")
        self.assertRegex(printed, "After: .* 2x2 --xla_tensix_grid=2x2\n")
        change = f"{100 * (after['cycles'] / before['cycles'] - 1):+.1f}%"
        self.assertRegex(printed, f"device time .* {re.escape(change)}\n")
        self.assertRegex(printed, r"dot_fusion.* \+.* \d\d to 4 cores")
        self.assertIn("No kernel's time changed", self.tool("hlo-report", "a.json", "a.json"))

    def test_kernels_are_paired_by_origin_and_not_by_name(self):
        report = self.report_of(FLAX_MODEL, name="a.json")
        gone = report["kernels"][0]["name"]
        names = [kernel["name"] for kernel in report["kernels"]]
        report["kernels"] = [{**kernel, "name": name}
                             for kernel, name in zip(report["kernels"][1:], names)]
        (self.folder / "b.json").write_text(json.dumps({**report, "losses": []}))
        self.assertRegex(self.tool("hlo-report", "a.json", "b.json"),
                         rf"Largest changes, of 1:\n  {gone} .* gone\n")

    def test_refuses_what_is_not_a_report(self):
        for text, cause in [
            ("HloModule m", "is not a report"),
            ("{}", "has no format_version"),
            ('{"format_version": 2}', "has format version 2"),
            ('{"format_version": 1, "losses": [{"kernels": [7]}]}', "leads nowhere"),
        ]:
            (self.folder / "r.json").write_text(text)
            self.assertRegex(self.tool("hlo-report", "r.json", status=2),
                             f"r.json: .*{cause}.*\n  remedy")
        self.assertIn("would replace", self.tool("hlo-report", "r.json", "--html=r.json", status=2))


if __name__ == "__main__":
    unittest.main()

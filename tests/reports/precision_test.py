#!/usr/bin/python3
"""hlo-tune writes options that the other tools take, and a page."""

import signal
import subprocess
import unittest

import numpy
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from page_test import start_browser
from workbench import MARKUP, TOOLS, Workbench

CONTRACTED = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
# The second layer only adds a correction to the first.
MODEL = f"""HloModule model
ENTRY main {{
  x = f32[32,128] parameter(0)
  w1 = f32[128,512] parameter(1)
  w2 = f32[512,512] parameter(2)
  first = f32[32,512] dot(x, w1), {CONTRACTED}, metadata={{op_name="{MARKUP}/first/dot"}}
  kept = f32[32,512] opt-barrier(first)
  second = f32[32,512] dot(kept, w2), {CONTRACTED}
  ROOT sum = f32[32,512] add(kept, second)
}}"""
TUNE = ("hlo-tune", "m.hlo", "--o=m.options")
GRID = "--xla_tensix_grid=4x4"


class HloTuneTest(Workbench):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "m.hlo").write_text(MODEL)
        random = numpy.random.default_rng(0)
        self.w1, self.w2 = random.normal(size=(128, 512)), random.normal(0, 0.004, (512, 512))
        for name in "abc":
            self.x = random.normal(size=(32, 128))
            numpy.savez(self.folder / name, *(a.astype("f4") for a in (self.x, self.w1, self.w2)))

    def test_the_options_give_the_time_and_the_budget_on_new_inputs(self) -> None:
        summary = self.tool(*TUNE, "--inputs=a.npz,b.npz", "--relative_error=0.03", GRID,
                            "--report=search.json", "--html=page.html")
        search = self.load("search.json")
        best = search["trials"][search["best"]]
        self.assertRegex(summary, f"found +{best['description']}, with relative error")
        self.assertLess(best["device_seconds"],
                        search["trials"][search["best_uniform"]]["device_seconds"])

        self.tool("hlo-run", "m.hlo", "--options_file=m.options", "--inputs=c.npz",
                  "--outputs=out.npz", "--report=file.json")
        subprocess.run([TOOLS / "hlo-run", "m.hlo", "--timing_only", "--report=variable.json"],
                       cwd=self.folder, env={"XLA_FLAGS": "m.options"}, check=True,
                       capture_output=True)
        for report in map(self.load, ("file.json", "variable.json")):
            self.assertAlmostEqual(report["device_seconds"] / best["device_seconds"], 1)
            self.assertEqual(report["warnings"], [])
        right = self.x @ self.w1 + self.x @ self.w1 @ self.w2
        error = numpy.load(self.folder / "out.npz")["out0"] - right
        self.assertLess(numpy.linalg.norm(error) / numpy.linalg.norm(right), 0.03)

        browser = self.enterContext(start_browser())
        browser.get((self.folder / "page.html").as_uri())
        points = WebDriverWait(browser, 30).until(
            lambda _: browser.find_elements(By.CSS_SELECTOR, "#trials .point"))
        self.assertEqual(len(points), len(search["trials"]))
        names = browser.find_elements(By.CSS_SELECTOR, "#layers tbody b")
        self.assertEqual([name.text for name in names], [f"{MARKUP}/first", "second"])
        self.assertIn(MARKUP, browser.find_element(By.ID, "options").text.replace(r"\x20", " "))
        self.assertEqual(browser.get_log("browser"), [])

    def test_an_interrupt_keeps_the_best_result(self) -> None:
        command = [str(TOOLS / TUNE[0]), *TUNE[1:], "--inputs=a.npz", "--agreement=0.8"]
        with subprocess.Popen(command, cwd=self.folder, env={"XLA_FLAGS": ""}, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as search:
            assert search.stderr is not None
            self.assertRegex(search.stderr.readline(), "^default: .* confirmed")
            search.send_signal(signal.SIGINT)
            self.assertIn("ended early", search.communicate()[0])
        self.assertEqual(search.returncode, 0)
        self.tool("hlo-run", "m.hlo", "--options_file=m.options", "--timing_only")

    def test_a_budget_that_nothing_meets_writes_no_options(self) -> None:
        self.tool(*TUNE, "--inputs=a.npz", "--relative_error=1e-12", status=1)
        self.assertFalse((self.folder / "m.options").exists())

    def test_bad_requests_are_refused(self) -> None:
        budget = "--correlation=0.99"
        for flags, cause in (
            ((), "needs a budget"),
            ((budget, "--agreement=0.9"), "only one budget"),
            (("--correlation=99",), "bad value"),
            ((budget, "--inputs=a.npz,a.npz"), "confirms nothing"),
            ((budget, "--inputs=a.npz", "--html=a.npz"), "would replace a.npz"),
            ((budget, "--results=1"), "no such result"),
            ((budget, "--xla_tensix_weight_format=bfp8"), "chooses this option itself"),
            ((budget, "--max_seconds=1e-9"), "before any setting was confirmed"),
        ):
            with self.subTest(cause):
                self.assertRegex(self.tool(*TUNE, *flags, status=2), f"{cause}.*\n  remedy: ")


if __name__ == "__main__":
    unittest.main()

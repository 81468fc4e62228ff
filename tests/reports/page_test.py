#!/usr/bin/python3
"""Drives the pages in headless Chromium."""

import json
import os
import shutil
import unittest

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from workbench import FLAX_MODEL, HERE, HOSTILE, MARKUP, UNFUSED, Workbench, loop


def start_browser():
    options = webdriver.ChromeOptions()
    for argument in ["--headless=new", "--window-size=1400,1000", "--disable-dev-shm-usage",
                     "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(argument)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class PageTest(Workbench):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(start_browser())

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        events = [json.loads(entry["message"])["message"]
                  for entry in self.browser.get_log("performance")]
        requests = {event["params"]["request"]["url"] for event in events
                    if event["method"] == "Network.requestWillBeSent"}
        self.assertEqual(requests - {"data:,"}, {(self.folder / "page.html").as_uri()})

    def open(self):
        self.browser.get("data:,")
        self.browser.get((self.folder / "page.html").as_uri())

    def show(self, module, *flags, status=0):
        self.run_module(module, "--html=page.html", *flags, status=status)
        self.open()

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def click(self, label, within="body"):
        target = self.find(within).find_element(By.XPATH, f".//*[text()='{label}']")
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
        target.click()

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def test_opens_with_the_answers_and_the_losses(self):
        self.show(FLAX_MODEL, "--report=report.json")
        report = self.load("report.json")
        self.assertEqual(self.texts(".headline")[:2], ["Yes", "Yes"])
        microseconds = float(self.texts(".headline")[2].split()[0])
        self.assertAlmostEqual(microseconds / 1e6 / report["device_seconds"], 1, delta=0.005)
        cards = self.texts(".loss")
        self.assertGreater(len(cards), 1)
        self.assertEqual(len(cards), min(len(report["losses"]), 3))
        for card, loss in zip(cards, report["losses"]):
            self.assertIn(loss["advice"], card)
            self.assertIn(report["kernels"][loss["kernels"][0]]["python_line"], card)
        self.assertIn("call-inliner", self.find("#passes table").text)
        self.assertIn("circular buffers", self.find("#memory").text)

    def test_sorts_searches_and_picks_a_kernel(self):
        self.show(FLAX_MODEL, "--timing_only", UNFUSED, "--report=report.json")
        kernels = self.load("report.json")["kernels"]
        self.assertLessEqual({"Model", "Block_0", "Block_1"},
                             {text.split("×")[0] for text in self.texts(".group .name")})

        self.click("None")
        slowest_first = [k["name"] for k in sorted(kernels, key=lambda k: -k["cycles"])]
        self.assertEqual(self.texts(".item .name"), slowest_first)
        self.click("Order")
        self.assertEqual(self.texts(".item .name"), [kernel["name"] for kernel in kernels])
        self.click("Order")
        self.assertEqual(self.texts(".item .name"), [kernel["name"] for kernel in kernels[::-1]])

        [wanted] = [kernel for kernel in kernels if kernel["layer"] == "Model/Block_1/down"]
        self.find("input").send_keys("DOWN block_1")
        self.assertEqual(self.texts(".item .name"), [wanted["name"]])
        self.click(wanted["name"], within=".scroller")
        self.assertEqual(self.find("#kernel h2").text, wanted["name"])
        self.assertEqual(len(self.texts(".floor-plan .core")), wanted["cores"])
        self.assertIn("dot", self.texts(".fused-graph b"))
        self.click("Plan")
        self.assertIn(f"on {wanted['cores']} cores", self.find(".listing").text)
        self.click("Code")
        self.assertIn("matmul_block", self.find(".listing").text)

    def test_works_by_keyboard_and_in_the_dark(self):
        self.show(FLAX_MODEL, "--timing_only", UNFUSED)
        self.press("/", "Block_0", Keys.ENTER)
        rows = self.texts(".item .name")
        self.assertTrue(rows[0].endswith(self.find("#kernel h2").text))
        self.press(Keys.ARROW_DOWN)
        self.assertTrue(rows[1].endswith(self.find("#kernel h2").text))
        self.press(Keys.ARROW_LEFT, Keys.ARROW_LEFT)
        self.assertEqual(self.texts(".item"), [])

        light = self.find("body").value_of_css_property("background-color")
        self.find("#theme").send_keys(Keys.ENTER)
        self.assertNotEqual(self.find("body").value_of_css_property("background-color"), light)

    def test_draws_only_the_rows_in_view_of_thousands(self):
        report = self.report_of(FLAX_MODEL)
        report["kernels"] = [{**report["kernels"][0], "name": f"k{i}", "cycles": 9000 - i}
                             for i in range(5000)]
        (self.folder / "many.json").write_text(json.dumps(report))
        self.tool("hlo-report", "many.json", "--html=page.html")
        self.open()
        self.click("None")
        self.find(".scroller table").send_keys(Keys.END)
        self.assertEqual(self.texts("#cursor .name"), ["k4999"])
        self.assertLess(len(self.texts(".item")), 50)

    def test_metadata_stays_text(self):
        self.show(HOSTILE, "--timing_only")
        self.press("/", "<img", Keys.ENTER)
        self.assertIn(MARKUP, self.find("#kernel").text)
        self.find("input").clear()
        self.find("input").send_keys("<!--", Keys.ENTER)
        self.assertIn(r'<!--<script>/{{data}}"\\xff/dot', self.find("#kernel").text)
        self.assertEqual(self.texts("img"), [])

    def test_a_failed_run_shows_what_was_learnt(self):
        self.show("ENTRY e { ROOT x = f32[2] <img src=x> }", status=2)
        self.assertRegex(self.find(".failure").text, r"while reading\nm.hlo:1:")

        too_large = "ENTRY e { x = f32[65536,65536] parameter(0)\n ROOT y = negate(x) }"
        self.show(too_large, "--timing_only", status=2)
        self.assertRegex(self.find(".failure").text, "while compiling\n.*DRAM")
        self.assertEqual(self.texts(".headline")[0], "No")
        self.assertIn("fusion", self.find("#passes table").text)

        self.show(loop(10**6), "--timing_only", "--xla_max_steps=5000", status=2)
        self.assertRegex(self.find(".failure").text, "while running\n.*--xla_max_steps")
        self.assertIn("dot_fusion", self.texts(".item .name"))

    def test_shows_runs_with_no_kernels(self):
        self.show(FLAX_MODEL, "--platform=interpreter")
        self.assertEqual(self.texts(".headline"), ["No device", "Not checked", "Not simulated"])
        self.show("ENTRY e { x = f64[4] parameter(0)\n ROOT y = negate(x) }")
        self.assertIn("On the host, and not timed: y", self.find("#answers").text)

    def test_names_a_hazard_and_gives_the_total_time(self):
        self.show("""ENTRY e {
          x = bf16[32,32] parameter(0)
          negated = negate(x)
          y = sqrt(negated)
          ROOT z = f32[32,32] dot(y, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        }""", status=1)
        self.assertRegex(self.find("#answers").text, r"Hazards: in \w+, an infinity or a NaN")
        self.assertRegex(self.find("#answers").text, "in all, with floors for arguments")

    def test_shows_a_report_of_the_first_format(self):
        self.tool("hlo-report", str(HERE / "report_v1.json"), "--html=page.html")
        self.open()
        self.assertEqual(self.texts(".fused-graph b"), ["parameter", "dot", "result"])

    def test_compares_two_reports(self):
        before = self.report_of(FLAX_MODEL, name="a.json")
        after = self.report_of(FLAX_MODEL, "--xla_tensix_grid=2x2", name="b.json")
        self.tool("hlo-report", "a.json", "b.json", "--html=page.html")
        self.open()
        self.assertEqual(self.texts(".headline")[2],
                         f"{after['cycles'] / before['cycles']:.2f}× slower")
        self.assertEqual(self.texts(".flag"), ["--xla_tensix_grid=2x2"])
        self.press("/", "Block_1/down")
        [row] = self.texts(".item")
        self.assertIn("to 4 cores", row)


if __name__ == "__main__":
    unittest.main()

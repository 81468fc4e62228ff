#!/usr/bin/python3
"""Drives the pages in headless Chromium."""

import json
import os
import re
import shutil
import unittest

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from workbench import (ATTENTION, FLAX_MODEL, HERE, HOSTILE, MARKUP, NO_ADVICE, TOO_LARGE, UNFUSED,
                       Workbench, loop, product)

SHARDED = (HERE / "../../examples/sharded_mlp.hlo").read_text()
ADVISE = ["--advise", "--advice_seconds=3600"]
# Three products of one input, which become one kernel.
PROJECTIONS = "ENTRY e {\n x = bf16[2048,256] parameter(0)\n" + "".join(
    f"""w{i} = bf16[256,64] parameter({i})
        y{i} = dot(x, w{i}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}},
          metadata={{op_name="attention/{layer}/dot_general"}}
    """ for i, layer in enumerate(["query", "key", "value"], 1)) + "ROOT t = tuple(y1, y2, y3) }"
FALLBACK = """ENTRY e {
  x = f64[64,64] parameter(0)
  y = negate(x)
  z = bf16[64,64] convert(y)
  ROOT d = dot(z, z), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}"""


def in_bytes(text):
    number, unit = re.search(r"([\d.]+)\s(B|KiB|MiB|GiB)", text).groups()
    return float(number) * 1024 ** ["B", "KiB", "MiB", "GiB"].index(unit)


def in_seconds(text):
    number, unit = re.search(r"([\d.]+)\s(ns|µs|ms|s)", text).groups()
    return float(number) / 1000 ** ["s", "ms", "µs", "ns"].index(unit)


def start_browser():
    options = webdriver.ChromeOptions()
    for argument in ["--headless=new", "--window-size=1400,1000", "--disable-dev-shm-usage",
                     "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(argument)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Browsing(Workbench):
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
        self.run_module(module, "--html=page.html", NO_ADVICE, *flags, status=status)
        self.open()

    def compare(self, before, after):
        self.tool("hlo-report", before, after, "--html=page.html")
        self.open()

    def narrow_to(self, width):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})

    def wait_for(self, selector):
        """Charts are drawn once they know their width."""
        return WebDriverWait(self.browser, 60).until(lambda _: self.find(selector))

    def top_of(self, element):
        return self.browser.execute_script(
            "return arguments[0].getBoundingClientRect().top", element)

    def scroll_to(self, element):
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)

    def search(self, words):
        self.find("input").clear()
        self.find("input").send_keys(words, Keys.ENTER)

    def assert_near(self, shown, exact):
        """The page shows three digits."""
        self.assertAlmostEqual(shown / exact, 1, delta=0.006)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def click(self, label, within="body"):
        target = self.find(within).find_element(By.XPATH, f".//*[text()='{label}']")
        self.scroll_to(target)
        target.click()

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()


class PageTest(Browsing):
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
            self.assertIn(loss["explanation"], card)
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

    def test_shows_the_experiments(self):
        self.show(product(32, 2048, 2048), "--timing_only", "--report=report.json", *ADVISE)
        report = self.load("report.json")
        rows = self.texts(".experiment")
        self.assertEqual(len(rows), len(report["experiments"]))
        for row, experiment in zip(rows, report["experiments"]):
            self.assertIn(f"−{100 * experiment['gain']:.1f}%", row)
            self.assert_near(in_seconds(row), experiment["device_seconds"])
            self.assertIn(experiment["command"], row)
            self.assertEqual("trades away precision" in row, experiment["price"] == "precision")
        self.assertRegex(self.find(".loss .advice").text, "Saves .* 8 bits. This trades away")
        self.assertIn(report["advice"]["fruitless"][0], self.find("#advice").text)

    def test_a_page_runs_the_experiments_unasked_and_names_the_untried(self):
        self.run_module(FLAX_MODEL, "--timing_only", "--html=page.html", "--advice_seconds=0")
        self.open()
        self.assertRegex(self.find("#advice").text, "Not tried within --advice_seconds=0: .*hifi2")
        self.assertEqual(self.texts(".loss .advice"), [])

    def test_the_peaks_are_marked_and_their_parts_add_up(self):
        self.show(ATTENTION, "--timing_only", UNFUSED, "--report=report.json")
        report = self.load("report.json")
        self.assertGreater(max(each["details"]["l1_gap_bytes"] for each in report["kernels"]), 0)
        for memory, label in [("l1", "L1 of one core"), ("dram", "DRAM")]:
            peak = report[f"peak_{memory}_bytes"]
            self.assert_near(in_bytes(self.wait_for(f"#{memory} .peak").text), peak)
            self.click(label, within="#answers")
            self.assertIn("This is the peak", self.find(f"#{memory} .total").text)
            self.assert_near(in_bytes(self.find(f"#{memory} .total").text), peak)
            parts = [in_bytes(part) for part in self.texts(f"#{memory} .legend b")]
            self.assert_near(sum(parts), peak)
        sizes = [in_bytes(size) for size in self.texts("#dram td.number")]
        self.assertGreater(len(sizes), 5)
        self.assert_near(sum(sizes), sum(parts[:-1]))

    def test_a_kernel_is_found_by_all_that_is_fused_into_it(self):
        self.show(ATTENTION, "--timing_only")
        for word, operation in [("softmax", "attention"), ("tanh", "dot")]:
            self.search(word)
            self.assertEqual(len(self.texts(".item")), 1)
            self.assertRegex(self.find(".kernel-heading .code").text, f"^{operation} bf16")
            self.assertIn(word, self.find("#kernel .facts").text)
        self.show(PROJECTIONS, "--timing_only")
        for word in ["query", "key", "value"]:
            self.search(word)
            [row] = self.texts(".item .name")
            self.assertEqual(sorted(re.findall("query|key|value", row)), ["key", "query", "value"])

    def test_each_kernel_of_a_group_has_its_own_diagnosis(self):
        self.show(FLAX_MODEL, "--timing_only", UNFUSED, "--xla_tensix_grid=4x4",
                  "--report=report.json")
        report = self.load("report.json")
        [kernel, *_] = [report["kernels"][k] for loss in report["losses"] for k in loss["kernels"]
                        if report["kernels"][k]["explanation"] != loss["explanation"]]
        self.click("None")
        self.click(kernel["name"], within=".scroller")
        self.assertIn(kernel["explanation"], self.find(".diagnosis").text)
        self.assertIn("like it", self.find(".diagnosis").text)

    def test_narrow_tables_keep_names_and_times_together(self):
        self.report_of(ATTENTION, name="a.json")
        self.report_of(ATTENTION, UNFUSED, name="b.json")
        for width in [420, 600, 768]:
            self.narrow_to(width)
            self.show(ATTENTION, "--timing_only")
            self.assert_in_view("#kernels th", "Kernel", "Time")
            self.assert_in_view("#dram th", "Size")
            self.assert_in_view("#passes th", "Pass", "Host time")
            self.assertEqual(self.cut_texts("#dram td .code, .item .label"), [])
            self.assertIn("variables__params____Model____attention____query____kernel__",
                          self.texts("#dram td .code"))
            self.compare("a.json", "b.json")
            self.assert_in_view("#kernels th", "Kernel", "Before", "After", "Change")

    def assert_in_view(self, selector, *titles):
        in_view = self.browser.execute_script("""
            return [...document.querySelectorAll(arguments[0])].filter((cell) => {
              const own = cell.getBoundingClientRect();
              const frame = cell.closest('.scroller, .scrolls').getBoundingClientRect();
              return own.width > 30 && own.right <= Math.min(frame.right, innerWidth) + 1;
            }).map((cell) => cell.textContent)""", selector)
        self.assertLessEqual(set(titles), set(in_view))

    def cut_texts(self, selector):
        return self.browser.execute_script("""
            return [...document.querySelectorAll(arguments[0])]
              .filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.textContent)""",
                                           selector)

    def test_a_chart_stays_still_while_it_is_clicked(self):
        self.show(FLAX_MODEL, "--timing_only")
        for width in [1400, 600]:
            self.narrow_to(width)
            self.open()
            self.wait_for("#l1 .peak")
            chart = self.find("#l1 .chart")
            self.scroll_to(chart)
            top, chosen = self.top_of(chart), set()
            for tenth in range(-3, 5):
                webdriver.ActionChains(self.browser, duration=0).move_to_element_with_offset(
                    chart, tenth * chart.size["width"] // 10, 0).click().perform()
                self.assertAlmostEqual(self.top_of(chart), top, delta=2)
                chosen.add(self.texts("#kernel h2")[0])
            self.assertGreater(len(chosen), 2)

    def test_a_tooltip_never_outlasts_its_kernel(self):
        self.show(ATTENTION, "--timing_only")
        self.browser.execute_script("document.querySelector('#l1 .chart').focus()")
        core = self.find(".floor-plan .core")
        self.scroll_to(core)
        webdriver.ActionChains(self.browser, duration=0).move_to_element(core).perform()
        self.assertRegex(self.find(".tooltip").text, "^Core")
        self.browser.execute_script("window.oldTip = document.querySelector('.tooltip')")
        self.press(Keys.ARROW_RIGHT)
        self.assertFalse(self.browser.execute_script("return oldTip.isConnected"))

    def test_the_floor_plan_is_read_by_keyboard(self):
        self.show(product(32, 2048, 2048), "--timing_only", "--report=report.json")
        report = self.load("report.json")
        self.find("[aria-label=Thread] button:last-child").send_keys(Keys.TAB)
        self.press(*[Keys.ARROW_LEFT] * 20, *[Keys.ARROW_UP] * 20, Keys.ARROW_RIGHT,
                   Keys.ARROW_RIGHT, Keys.ARROW_DOWN)
        reading = self.find(".router").text
        self.assertIn("Router (2,1)", reading)
        first = 4 * (report["chip"]["noc_x"] + 2)
        links = [(busy + 5) // 10 for busy in report["loads"][0]["links"][first:first + 4]]
        self.assertGreater(max(links), 0)
        self.assertIn("right {}%, down {}%, left {}%, up {}%".format(*links), reading)

    def test_a_model_that_does_not_fit_is_told_by_how_much_and_what_to_do(self):
        self.show(TOO_LARGE, "--timing_only", *ADVISE, status=2)
        first = self.find(".card")
        self.assertRegex(first.text, r"^Does it fit\?\nNo\nIt needs 4.02\sGiB more DRAM")
        self.assertIn("--xla_tensix_weight_format=bfp8", first.text)
        self.assertFalse(self.find(".failure pre").is_displayed())
        self.assertRegex(self.texts(".experiment")[0], "^Fits.*8 bits")
        self.assertIn("fusion", self.find("#passes table").text)

    def test_the_address_keeps_the_kernel_and_the_theme(self):
        self.show(ATTENTION, "--timing_only")
        first = self.find("#kernel h2").text
        self.search("tanh")
        self.find("#theme").click()
        kernel, theme = self.find("#kernel h2").text, self.find("#theme").text
        self.assertNotEqual(kernel, first)
        address = self.browser.current_url
        for come_back in [self.browser.refresh, lambda: self.browser.get(address)]:
            come_back()
            self.assertEqual((self.find("#kernel h2").text, self.find("#theme").text),
                             (kernel, theme))
            self.browser.get("data:,")
        self.browser.get(address.split("#")[0] + "#kernel=nowhere&theme=plaid")
        self.assertEqual(self.find("#kernel h2").text, first)

    def test_shows_a_mismatch(self):
        self.show(FLAX_MODEL, "--tolerance=1e-9", "--report=report.json", status=1)
        self.assertEqual(self.texts(".headline.bad"), ["No"])
        self.assertIn(self.load("report.json")["comparison"]["detail"][1:],
                      self.texts(".answer")[1])

    def test_shows_an_inconclusive_verdict(self):
        self.show("""ENTRY e {
          x = f32[64] parameter(0)
          size = abs(x)
          below = negate(size)
          ROOT y = log(below)
        }""")
        self.assertEqual(self.texts(".headline.doubtful"), ["Inconclusive"])
        self.assertIn("finite", self.texts(".answer")[1])

    def test_says_what_the_time_leaves_to_the_host(self):
        self.show(FALLBACK, "--timing_only")
        self.assertEqual(self.texts(".headline.doubtful"), ["With the host’s help"])
        self.assertIn("On the host, and not timed: y", self.texts(".answer")[0])
        self.assertRegex(self.texts(".answer")[2], r"without \d instructions? on the host")
        self.assertTrue(self.texts(".item"))

    def test_shows_a_mesh(self):
        self.show(SHARDED, "--timing_only", "--report=report.json")
        report = self.load("report.json")
        self.assertEqual(report["chips"], 8)
        self.click("Chips", within="nav")
        mesh = self.find("#mesh")
        self.assertLess(self.top_of(mesh), 900)
        self.assertIn(report["collectives"][0]["operation"], mesh.text)
        for link in report["links"]:
            self.assertIn(f"chip {link['from']} to {link['to']}", mesh.text)
        self.assert_near(in_seconds(self.texts(".headline")[2]), report["device_seconds"])


class ComparisonTest(Browsing):
    def test_compares_two_reports(self):
        before = self.report_of(FLAX_MODEL, name="a.json")
        after = self.report_of(FLAX_MODEL, "--xla_tensix_grid=2x2", name="b.json")
        self.compare("a.json", "b.json")
        self.assertEqual(self.texts(".headline")[2],
                         f"{after['cycles'] / before['cycles']:.2f}× slower")
        self.assertEqual(self.texts(".flag"), ["--xla_tensix_grid=2x2"])
        self.press("/", "Block_1/down")
        [row] = self.texts(".item")
        self.assertIn("to 4 cores", row)

    def test_merged_kernels_share_a_row(self):
        for module in [PROJECTIONS, re.sub(r",\s+metadata={.*}", "", PROJECTIONS)]:
            apart = self.report_of(module, UNFUSED, name="apart.json")
            merged = self.report_of(module, name="merged.json")
            self.compare("apart.json", "merged.json")
            [row] = self.texts(".item")
            self.assertIn("3 kernels merged into one", row)
            before, after, _ = map(in_seconds, self.texts(".item .number"))
            self.assert_near(before, apart["device_seconds"])
            self.assert_near(after, merged["device_seconds"])
            self.assertEqual(self.texts(".item .bad"), [])
            self.compare("merged.json", "apart.json")
            [row] = self.texts(".item")
            self.assertIn("split into 3 kernels", row)

    def test_a_failed_run_is_not_taken_for_a_fast_one(self):
        self.report_of(loop(100), name="whole.json")
        self.run_module(loop(10**6), "--timing_only", "--xla_max_steps=50", "--html=failed.html",
                        status=2)
        page = (self.folder / "failed.html").read_text(encoding="utf-8")
        (self.folder / "failed.json").write_text(re.search('id="data">(.*?)</script>', page)[1])
        self.compare("whole.json", "failed.json")
        self.assertEqual(self.texts(".headline")[1:], ["Failed", "A run failed"])
        self.assertIn("--xla_max_steps", self.texts(".answer")[1])
        self.assertEqual(self.texts(".good"), [])


if __name__ == "__main__":
    unittest.main()

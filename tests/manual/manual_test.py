#!/usr/bin/python3
"""The manual's commands run, its options exist, and its links lead somewhere."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy

ROOT = Path.cwd()
PAGES = {page: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
COMMAND = re.compile(
    r"^    (?:bazel-bin/tools/)?(hlo-(?:run|opt|report|reduce|fuzz|tune) .*?)(?: +#.*)?$",
    re.MULTILINE)
MODEL = """HloModule model
ENTRY main {
  x = f32[40,50] parameter(0)
  w = f32[50,20] parameter(1)
  y = f32[40,20] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0},
    metadata={op_name="jit(f)/Block_0/SelfAttention/dot_general"}
  ROOT z = f32[40,20] tanh(y)
}"""
# The chip has no f64, so without the host's help this module fails, as one to be reduced must.
FAILING = MODEL.replace("ROOT z", "wide = f64[40,20] convert(y)\n  ROOT z").replace(
    "f32[40,20] tanh(y)", "f64[40,20] tanh(wide)")


def shell(command, folder):
    """Runs a command among the files that the manual names."""
    environment = {"PATH": f"{ROOT / 'tools'}:{os.environ['PATH']}"}
    model = MODEL
    if command.startswith("hlo-reduce"):
        model, environment["XLA_FLAGS"] = FAILING, "--xla_tensix_host_fallback=false"
    if command.startswith("hlo-fuzz"):
        command += " --seed=1 --modules=2"
    (folder / "model.hlo").write_text(model)
    return subprocess.run(["bash", "-c", command], cwd=folder, env=environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def furnish(folder):
    random = numpy.random.default_rng(0)
    arrays = [random.normal(size=shape).astype("f4") for shape in ((40, 50), (50, 20))]
    for name in ("in.npz", "inputs.npz"):
        numpy.savez(folder / name, *arrays)
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "tests/golden/fuzzed").mkdir(parents=True)
    (folder / "my_check.sh").write_text('#!/bin/sh\n! grep -q " dot(" "$1"\n')
    (folder / "my_check.sh").chmod(0o755)
    shell("hlo-run model.hlo --timing_only --xla_tensix_grid=1x1 --report=b.json", folder)


def anchors(text):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", text, re.MULTILINE)}


class ManualTest(unittest.TestCase):
    def test_commands_run(self):
        commands = [command for text in PAGES.values() for command in COMMAND.findall(text)]
        self.assertGreater(len(commands), 20)
        with tempfile.TemporaryDirectory() as scratch:
            furnish(Path(scratch))
            for command in commands:
                with self.subTest(command):
                    done = shell(command, Path(scratch))
                    self.assertEqual(done.returncode, 0, done.stdout)

    def test_the_worked_example_shows_what_is_printed(self):
        excerpts = re.findall(r"^    (hlo-opt .*)\n\n```text\n([^`]*)```",
                              PAGES[ROOT / "docs/architecture.md"], re.MULTILINE)
        self.assertEqual(len(excerpts), 4)
        with tempfile.TemporaryDirectory() as scratch:
            furnish(Path(scratch))
            for command, excerpt in excerpts:
                printed = iter(shell(command, Path(scratch)).stdout.splitlines())
                for line in excerpt.splitlines():
                    self.assertTrue(line.strip() == "..." or line in printed, f"{command}: {line}")

    def test_options_exist(self):
        known = set(re.findall(r"--xla_\w+", PAGES[ROOT / "docs/options.md"]))
        for page, text in PAGES.items():
            named = set(re.findall(r"--xla_\w*[a-z0-9]\b", text))
            self.assertEqual(named - known, set(), page.name)

    def test_links_between_pages_lead_somewhere(self):
        for page, text in PAGES.items():
            for name, anchor in re.findall(r"\]\(([\w/-]+\.(?:md|png|svg))(?:#([\w-]+))?\)", text):
                with self.subTest(page=page.name, link=name):
                    self.assertTrue((page.parent / name).exists())
                    if anchor:
                        self.assertIn(anchor, anchors(PAGES[page.parent / name]))

    def test_the_readme_lists_every_page(self):
        listed = set(re.findall(r"\]\((docs/[\w-]+\.md)\)", PAGES[ROOT / "README.md"]))
        self.assertEqual(listed | {"README.md"}, {str(page.relative_to(ROOT)) for page in PAGES})


if __name__ == "__main__":
    unittest.main()

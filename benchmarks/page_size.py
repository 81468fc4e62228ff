#!/usr/bin/python3
"""Prints the size of each module's page, and how long headless Chromium takes to draw it.

Run it from the repository's root, after `bazel build //tools:hlo-run`.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

OPENINGS = 5
# The charts are drawn in the frame after the first.
MILLISECONDS_UNTIL_DRAWN = """
    const done = arguments[0];
    const poll = () => requestAnimationFrame(() =>
        document.querySelector('.chart:empty') ? poll() :
            setTimeout(() => done(performance.now())));
    poll();"""


def seconds_to_open(page: Path) -> float:
    """From the start of navigation, in a new browser."""
    options: Any = webdriver.ChromeOptions()
    options.add_argument("--headless=new")
    options.add_argument("--window-size=1400,1000")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    service = Service(shutil.which("chromedriver") or "chromedriver")
    with webdriver.Chrome(service=service, options=options) as browser:
        browser.get(page.as_uri())
        return float(browser.execute_async_script(MILLISECONDS_UNTIL_DRAWN)) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "page.html")
        for module in parser.parse_args().modules:
            subprocess.run(["bazel-bin/tools/hlo-run", module, "--timing_only", "--advise=false",
                            f"--html={page}"],
                           check=True, stdout=subprocess.DEVNULL)
            seconds = statistics.median(seconds_to_open(page) for _ in range(OPENINGS))
            print(f"{module.stem:20}{page.stat().st_size / 1e6:6.2f} MB, opens in {seconds:.2f} s")


if __name__ == "__main__":
    main()

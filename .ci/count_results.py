"""Counts the test cases of one Bazel run, and exits with 1 if anything failed.

A failure that belongs to no case (a crash, a broken build, a linter's finding) counts as one.
"""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def count_cases(result: dict[str, Any]) -> Counter[str]:
    """Counts one test program's cases, from its report in JUnit's format and from its log."""
    counts: Counter[str] = Counter()
    for output in result.get("testActionOutput", []):
        path = Path(unquote(urlparse(output["uri"]).path))
        if output["name"] == "test.log":
            # Python's unittest writes no report, so its whole program counts as one case.
            log = path.read_text(errors="replace")
            counts["skipped"] += sum(map(int, re.findall(r"^\w+ \(.*skipped=(\d+)", log, re.M)))
        if output["name"] != "test.xml":
            continue
        for case in ElementTree.parse(path).iter("testcase"):
            if case.find("failure") is not None or case.find("error") is not None:
                counts["failed"] += 1
            elif case.find("skipped") is None and case.get("status") != "notrun":
                counts["passed"] += 1
            else:
                counts["skipped"] += 1
    if result.get("status") != "PASSED" and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path, help="Bazel's build events, as JSON")
    parser.add_argument("test_status", type=int)
    parser.add_argument("lint_status", type=int)
    options = parser.parse_args()

    counts: Counter[str] = Counter()
    for line in options.events.read_text().splitlines():
        event = json.loads(line)
        if "testResult" in event:
            own = count_cases(event["testResult"])
            if own["skipped"]:
                print(f"{event['id']['testResult']['label']} skipped {own['skipped']}.")
            counts += own
    if not counts["failed"] and (options.test_status != 0 or not counts["passed"]):
        print("The build failed, or no test ran.")
        counts["failed"] += 1
    if options.lint_status != 0:
        print("The linters failed.")
        counts["failed"] += 1
    print(f"{counts['skipped']} skipped")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())

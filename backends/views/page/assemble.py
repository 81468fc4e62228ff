#!/usr/bin/env python3
"""Prints a page as one file, with its styles and scripts inlined.

A page lists only its own scripts. They go into shell.html, which has what all pages share.

The build embeds the result. To work on a page without building, fill it from a saved report:

    hlo-run model.hlo --html=/dev/null --report=report.json
    backends/views/page/assemble.py backends/views/page/report.html --data report.json > page.html
"""

import argparse
import re
import sys
from pathlib import Path


def assemble(page: Path) -> str:
    def inlined(tag: str, name: str) -> str:
        return f"<{tag}>\n{(page.parent / name).read_text(encoding='utf-8')}</{tag}>"

    shell = (page.parent / "shell.html").read_text(encoding="utf-8")
    text = shell.replace("{{page}}\n", page.read_text(encoding="utf-8"))
    text = re.sub(r'<link rel="stylesheet" href="(.+?)">', lambda m: inlined("style", m[1]), text)
    return re.sub(r'<script src="(.+?)"></script>', lambda m: inlined("script", m[1]), text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("page", type=Path)
    parser.add_argument("--data", type=Path, help="the JSON to show; without it, prints C++")
    arguments = parser.parse_args()
    text = assemble(arguments.page)
    if arguments.data:
        data = arguments.data.read_text(encoding="utf-8").replace("<", "\\u003c")
        text = text.replace("{{data}}", data)
    else:
        text = f'R"page({text})page"\n'
    sys.stdout.buffer.write(text.encode())


if __name__ == "__main__":
    main()

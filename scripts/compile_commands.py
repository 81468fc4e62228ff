#!/usr/bin/env python3
"""Writes compile_commands.json at the root, for clangd and other tools built on Clang."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMON_FLAGS = ["-std=c++20", "-iquote", ".", "-isystem", "bazel-bin"]
# The rest of Bazel's flags are for GCC, or name files of its own.
OWN_FLAG = re.compile("-[DI][A-Za-z/]")


def output_of(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{result.stderr}{' '.join(command)} failed")
    return result.stdout


def compile_commands() -> dict[str, list[str]]:
    """Builds the generated headers, and returns Clang's flags for each source."""
    query = r'filter("\.(h|inc)$", kind("generated file", //...:*))'
    output_of("bazel", "build", *output_of("bazel", "query", query).split())
    graph = output_of("bazel", "aquery", "--output=jsonproto", "mnemonic(CppCompile, //...)")
    flags: dict[str, list[str]] = defaultdict(lambda: COMMON_FLAGS)
    for action in json.loads(graph)["actions"]:
        command = action["arguments"]
        own = list(filter(OWN_FLAG.match, command))
        flags[command[command.index("-c") + 1]] = COMMON_FLAGS + own
    return flags


def main() -> None:
    os.chdir(ROOT)
    entries = [{"directory": str(ROOT), "file": source, "arguments": ["clang++", *flags, source]}
               for source, flags in sorted(compile_commands().items())]
    Path("compile_commands.json").write_text(json.dumps(entries, indent=1) + "\n")


if __name__ == "__main__":
    main()

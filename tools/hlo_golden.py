#!/usr/bin/env python3
"""Runs golden files: HLO modules whose `// RUN:` lines are shell commands that must succeed.

In a command, %s is the file and %t an empty folder. `hlo-opt` also evaluates its result against its
input. `FileCheck` is LLVM's. `golden FILE` compares its input with FILE's neighbour that ends in
.golden. `not COMMAND` expects Tilewright to refuse, with status 2.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIMEOUT_SECONDS = 120

PRELUDE = """set -eo pipefail
hlo-opt() {{ command hlo-opt --check_results "$@"; }}
FileCheck() {{ command {file_check} "$@"; }}
golden() {{ {golden}; }}
not() {{ local status=0; "$@" || status=$?; [ "$status" = 2 ]; }}
"""
COMPARE = 'diff -u "${1%.hlo}.golden" -'
UPDATE = 'local text; text=$(cat) && [ -n "$text" ] && printf "%s\\n" "$text" > "${1%.hlo}.golden"'


def commands_of(file: Path) -> list[str]:
    """The RUN lines of a file. One that ends in a backslash goes on in the next."""
    text = file.read_text(errors="replace")
    lines = re.findall(r"^\s*//\s*RUN:(.*)$", text, re.MULTILINE)
    return "\n".join(line.strip() for line in lines).replace("\\\n", " ").splitlines()


def run_command(command: str, file: Path, scratch: str, prelude: str) -> str | None:
    """Returns what went wrong, if anything did."""
    places = {"%s": shlex.quote(str(file)), "%t": shlex.quote(scratch), "%%": "%"}
    command = re.sub("%[st%]", lambda found: places[found[0]], command)
    try:
        done = subprocess.run(
            ["bash", "-c", prelude + command], stdin=subprocess.DEVNULL, capture_output=True,
            text=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return f"$ {command}\nno answer in {TIMEOUT_SECONDS} s\n"
    return f"$ {command}\n{done.stdout}{done.stderr}" if done.returncode else None


def run_file(file: Path, prelude: str) -> str | None:
    commands = commands_of(file)
    if not commands:
        return "has no `// RUN:` line\n"
    with tempfile.TemporaryDirectory() as scratch:
        failures = (run_command(command, file, scratch, prelude) for command in commands)
        return next(filter(None, failures), None)


def find_files(paths: list[Path]) -> list[Path]:
    return [file for path in paths
            for file in (sorted(path.rglob("*.hlo")) if path.is_dir() else [path])]


def refuse(message: str) -> int:
    print(message, file=sys.stderr)
    return 2


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="files, or folders of .hlo files")
    parser.add_argument("--update", action="store_true", help="rewrite the .golden files")
    parser.add_argument("--tools", type=Path, help="the folder of hlo-opt, searched before PATH",
                        default=Path(__file__).absolute().parent.parent / "bazel-bin/tools")
    options = parser.parse_args()

    os.environ["PATH"] = f"{options.tools.absolute()}{os.pathsep}{os.environ['PATH']}"
    os.environ.pop("XLA_FLAGS", None)  # A test means the same in every shell.
    file_check = shutil.which("FileCheck-14") or shutil.which("FileCheck")
    if file_check is None:
        return refuse("FileCheck is missing\n  remedy: install llvm-14-tools")
    if shutil.which("hlo-opt") is None:
        return refuse("hlo-opt is missing\n  remedy: bazel build //tools:hlo-opt, or give --tools")
    files = find_files(options.paths)
    missing = [file for file in files if not file.is_file()]
    if missing or not files:
        return refuse(f"{(missing or options.paths)[0]}: no golden file there")

    prelude = PRELUDE.format(
        file_check=shlex.quote(file_check), golden=UPDATE if options.update else COMPARE)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(lambda file: run_file(file, prelude), files))
    for file, failure in zip(files, failures):
        if failure:
            print(f"FAILED {file}\n{failure}")
    print(f"{failures.count(None)} of {len(files)} golden files pass")
    return 1 if any(failures) else 0


if __name__ == "__main__":
    sys.exit(main())

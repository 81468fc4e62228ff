#!/usr/bin/env python3
"""Writes the wheel. Bazel runs it from the root: make_wheel.py OUT.whl PACKAGE_FILE...

The wheel carries every shared library that ours needs, except those that come with any Linux.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

TAG = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
EARLIEST_DATE = "315532800"  # That a zip file can hold. A fixed one makes builds alike.
ENTRY_POINTS = """\
[console_scripts]
hlo-sweep = tilewright._sweep_command:main

[jax_plugins]
tensix = tilewright.plugin

[torch_dynamo_backends]
tilewright = tilewright.torch:backend
"""
EVERYWHERE = re.compile(r"(libc|libm|libdl|librt|libpthread|libgcc_s|libstdc\+\+|libz)\.so")


def version() -> str:
    return str(re.findall(r'kVersion\[\] = "(.*)"', Path("flags/version.h").read_text())[0])


def file_name() -> str:
    return f"tilewright-{version()}-{TAG}.whl"


def metadata() -> str:
    return f"""\
Metadata-Version: 2.1
Name: tilewright
Version: {version()}
Summary: Compiles JAX functions and HLO for Tenstorrent's Tensix chips, and simulates them
License: Apache-2.0
Classifier: Typing :: Typed
Requires-Python: >=3.11
Requires-Dist: numpy>=1.22
Provides-Extra: jax
Requires-Dist: jax>=0.9; extra == "jax"
Provides-Extra: torch
Requires-Dist: torch>=2.6; extra == "torch"
Provides-Extra: server
Requires-Dist: grpcio; extra == "server"
Requires-Dist: protobuf>=3.20; extra == "server"
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_libraries(library: Path) -> dict[str, Path]:
    found = re.findall(r"^\s*(\S+) => (/\S+)", output_of("ldd", library), re.MULTILINE)
    return {name: Path(path).resolve() for name, path in found if not EVERYWHERE.match(name)}


def with_its_libraries(library: Path, needed: dict[str, Path]) -> dict[str, bytes]:
    """Each is renamed, since a process shares libraries by name, and jaxlib may bring its own."""
    renamed = {name: name.replace(".so", "-tilewright.so", 1) for name in needed}
    originals = {library.name: library} | {renamed[name]: path for name, path in needed.items()}
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, original in originals.items():
            copy = shutil.copyfile(original, Path(folder, name))
            output_of("strip", "--strip-unneeded", copy)
            output_of("patchelf", "--set-soname", name, copy)
            output_of("patchelf", "--set-rpath", "$ORIGIN", copy)
            for old in output_of("patchelf", "--print-needed", copy).split():
                if old in renamed:
                    output_of("patchelf", "--replace-needed", old, renamed[old], copy)
            files[f"tilewright/lib/{name}"] = Path(copy).read_bytes()
    return files


def licences(libraries: list[Path]) -> dict[str, bytes]:
    """Ours, and those of the Debian packages that the libraries come from."""
    files = {"LICENSE": Path("LICENSE").read_bytes()}
    if libraries and shutil.which("dpkg-query"):
        patterns = [f"*/{library.name}" for library in libraries]
        owners = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True)
        for package in re.findall(r"^[^:\s]+", owners.stdout, re.MULTILINE):
            notice = Path("/usr/share/doc", package, "copyright")
            if notice.exists():
                files[package] = notice.read_bytes()
    return files


def main(wheel: str, *package: str) -> None:
    # Only Bazel's Python needs it. pip's own imports this file too, in an empty environment.
    from wheel.wheelfile import WheelFile

    info = f"tilewright-{version()}.dist-info"
    library, = (Path(file) for file in package if file.endswith(".so"))
    needed = needed_libraries(library)
    files = {file.rpartition("python/")[2]: Path(file).read_bytes() for file in sorted(package)}
    files |= with_its_libraries(library, needed)
    files |= {f"{info}/licenses/{name}": text
              for name, text in sorted(licences(list(needed.values())).items())}
    files[f"{info}/METADATA"] = metadata().encode()
    files[f"{info}/entry_points.txt"] = ENTRY_POINTS.encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: tilewright\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode())
    os.environ.setdefault("SOURCE_DATE_EPOCH", EARLIEST_DATE)
    with tempfile.TemporaryDirectory() as folder:
        with WheelFile(Path(folder, file_name()), "w") as archive:
            for name, contents in files.items():
                archive.writestr(name, contents)
        shutil.copyfile(Path(folder, file_name()), wheel)


if __name__ == "__main__":
    main(*sys.argv[1:])

#!/usr/bin/env python3
"""Writes the .deb and the tarball. Bazel runs it from the root:

    make_packages.py BAZEL_BIN OUT.deb OUT.tar.gz TOOL...

Both hold the same tree. The .deb depends on Debian's libraries, and the tarball carries them.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from make_wheel import EARLIEST_DATE, licences, needed_libraries, output_of, version

# The C++ API. What they include is installed with them.
CXX_HEADERS = [
    "backends/views/page.h",
    "flags/xla_flags.h",
    "hlo/builder.h",
    "hlo/module_reader.h",
    "hlo/text/printer.h",
    "jit/compiler.h",
    "passes/pass.h",
    "xla/status.h",
]
SHARED_LIBRARY = "lib/libtilewright.so.0"
DOCUMENTS = "share/doc/tilewright"
TEMPLATES = Path("packaging/templates")


def write(path: Path, contents: bytes, mode: int = 0o644) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    path.chmod(mode)
    return path


def filled(template: str, **values: str) -> bytes:
    values["VERSION"] = version()
    text = (TEMPLATES / template).read_text()
    return re.sub(r"@(\w+)@", lambda match: values[match[1]], text).encode()


def install_headers(built: Path, folder: Path) -> None:
    names = list(CXX_HEADERS)
    for name in names:  # It grows as includes are found.
        found = [path for path in (Path(name), built / name) if path.is_file()]
        if found:
            text = write(folder / name, found[0].read_bytes()).read_text()
            names += set(re.findall(r'^#include "(.+)"', text, re.MULTILINE)) - set(names)
        elif not name.startswith("absl/"):
            sys.exit(f"an installed header includes {name}, which is neither ours nor Abseil's")


def install(built: Path, tools: list[Path], prefix: Path) -> list[Path]:
    """Returns the files that load shared libraries."""
    binaries = [write(prefix / "bin" / tool.name, tool.read_bytes(), 0o755) for tool in tools]
    binaries.append(write(prefix / SHARED_LIBRARY, (built / "jit/c/libtilewright.so").read_bytes()))
    output_of("strip", "--strip-unneeded", *binaries)
    (prefix / "lib/libtilewright.so").symlink_to(Path(SHARED_LIBRARY).name)
    write(prefix / "lib/libtilewright++.a", (built / "packaging/libtilewright++.a").read_bytes())
    write(prefix / "include/tilewright.h", Path("jit/c/tilewright.h").read_bytes())
    install_headers(built, prefix / "include/tilewright")
    link_options = (built / "packaging/link_options.txt").read_text()
    for pattern, folder in ("*.pc", "lib/pkgconfig"), ("*.cmake", "lib/cmake/Tilewright"):
        for template in TEMPLATES.glob(pattern):
            write(prefix / folder / template.name, filled(template.name, LINK_OPTIONS=link_options))
    write(prefix / DOCUMENTS / "copyright", Path("LICENSE").read_bytes())
    for pattern in "*.md", "docs/*.*", "examples/*.*", "examples/embedding/*.*":
        for path in Path().glob(pattern):
            write(prefix / DOCUMENTS / path, path.read_bytes())
    return binaries


def debian_dependencies(binaries: list[Path]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, "debian/control"), b"")  # dpkg-shlibdeps wants one to exist.
        found = subprocess.run(["dpkg-shlibdeps", "-O", "--warnings=0", *binaries], cwd=folder,
                               check=True, stdout=subprocess.PIPE, text=True)
    return found.stdout.strip().removeprefix("shlibs:Depends=")


def write_deb(root: Path, binaries: list[Path], deb: Path) -> None:
    write(root / "DEBIAN/triggers", b"activate-noawait ldconfig\n")
    size = sum(path.lstat().st_size for path in root.rglob("*"))
    control = filled("control", ARCHITECTURE=output_of("dpkg", "--print-architecture").strip(),
                     KIBIBYTES=str(size // 1024), DEPENDS=debian_dependencies(binaries))
    write(root / "DEBIAN/control", control)
    output_of("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, deb)
    shutil.rmtree(root / "DEBIAN")


def carry_libraries(prefix: Path, binaries: list[Path]) -> None:
    needed: dict[str, Path] = {}
    for binary in binaries:
        needed |= needed_libraries(binary)
    folder = prefix / "lib/tilewright"
    copies = [write(folder / name, path.read_bytes()) for name, path in needed.items()]
    for binary in binaries + copies:
        way = os.path.relpath(folder, binary.parent)
        output_of("patchelf", "--set-rpath", f"$ORIGIN/{way}", binary)
    for name, text in licences(list(needed.values())).items():
        write(prefix / DOCUMENTS / "licenses" / name, text)


def write_tarball(prefix: Path, tarball: Path) -> None:
    output_of("tar", "--create", "--gzip", "--file", tarball, "--sort=name", "--owner=0",
              "--group=0", "--numeric-owner", f"--mtime=@{os.environ['SOURCE_DATE_EPOCH']}",
              "--directory", prefix.parent, prefix.name)


def main(built: str, deb: str, tarball: str, *tools: str) -> None:
    os.environ.setdefault("SOURCE_DATE_EPOCH", EARLIEST_DATE)
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "root")
        binaries = install(Path(built), [Path(tool) for tool in tools], root / "usr")
        write_deb(root, binaries, Path(deb))
        carry_libraries(root / "usr", binaries)
        write_tarball((root / "usr").rename(root / f"tilewright-{version()}"), Path(tarball))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What pip calls to build the package, from the root of the sources.

Bazel does the work. This needs no package of Python's, so that it works with no network.
"""

import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import make_wheel

REMEDY = "  remedy: on Debian 12, run scripts/install-packages from Tilewright's sources"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    for tool in ("bazel", "patchelf", "protoc"):
        if shutil.which(tool) is None:
            sys.exit(f"building Tilewright needs {tool}, which is missing\n{REMEDY}")
    if subprocess.run(["scripts/pjrt-header"]).returncode != 0:
        print("WARNING: the package will have no JAX plugin.", file=sys.stderr)
    name = make_wheel.file_name()
    with tempfile.TemporaryDirectory() as scratch:
        # pip's own copy of the sources is soon deleted, so it leaves no server and no outputs.
        startup = [] if Path("bazel-bin").exists() else ["--batch", f"--output_base={scratch}/out"]
        links = [f"--symlink_prefix={scratch}/"] if startup else []
        if subprocess.run(["bazel", *startup, "build", *links, "//python:wheel"]).returncode != 0:
            sys.exit(f"Bazel could not build Tilewright\n{REMEDY}")
        outputs = Path(scratch, "bin") if startup else Path("bazel-bin")
        shutil.copyfile(outputs / "python/tilewright.whl", Path(wheel_directory, name))
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"tilewright-{make_wheel.version()}"
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for file in make_wheel.output_of("git", "ls-files").splitlines():
            archive.add(file, f"{stem}/{file}")
        metadata = make_wheel.metadata().encode()
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return f"{stem}.tar.gz"

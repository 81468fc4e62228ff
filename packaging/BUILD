load(":sdk.bzl", "headers", "static_library")

TOOLS = [
    "//tools:hlo-fuzz",
    "//tools:hlo-opt",
    "//tools:hlo-reduce",
    "//tools:hlo-report",
    "//tools:hlo-run",
    "//tools:hlo-serve",
    "//tools:hlo-tune",
    "//tools:tensix-calibrate",
]

LIBRARY = [
    "//backends/views:page",
    "//jit",
]

static_library(
    name = "static_library",
    archive = "libtilewright++.a",
    link_options = "link_options.txt",
    deps = LIBRARY,
)

headers(
    name = "headers",
    deps = LIBRARY,
)

# scripts/package gives them names with the version and the architecture.
genrule(
    name = "packages",
    srcs = TOOLS + glob(["templates/*"]) + [
        "libtilewright++.a",
        "link_options.txt",
        ":headers",
        "//:CHANGELOG.md",
        "//:LICENSE",
        "//:README.md",
        "//docs:pages",
        "//examples:shipped",
        "//flags:version.h",
        "//jit/c:libtilewright.so",
        "//jit/c:tilewright.h",
    ],
    outs = [
        "tilewright.deb",
        "tilewright.tar.gz",
    ],
    cmd = "PYTHONPATH=python python3 -B $(location make_packages.py) $(BINDIR) $(OUTS) " +
          " ".join(["$(location %s)" % tool for tool in TOOLS]),
    tools = [
        "make_packages.py",
        "//python:make_wheel.py",
    ],
)

sh_test(
    name = "packages_test",
    srcs = ["packages_test.sh"],
    data = [":packages"],
    tags = ["no_sanitizer"],
)

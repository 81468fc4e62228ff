filegroup(
    name = "device_modules",
    srcs = glob(["device/*.hlo"]),
    visibility = ["//tests/e2e:__pkg__"],
)

# Every .hlo file below this folder is a test.
sh_test(
    name = "golden_test",
    size = "small",
    srcs = ["//tools:hlo_golden.py"],
    args = [
        "--tools=tools",
        "tests/golden",
    ],
    data = glob([
        "**/*.hlo",
        "**/*.golden",
        "**/*.npz",
        "**/*.pins",
    ]) + [
        "//tools:hlo-opt",
        "//tools:hlo-run",
    ],
)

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
    ]) + ["//tools:hlo-opt"],
)

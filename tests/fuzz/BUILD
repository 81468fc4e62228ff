sh_test(
    name = "quick_fuzz_test",
    size = "medium",
    srcs = ["//tools:hlo-fuzz"],
    args = ["--modules=500"],
)

sh_test(
    name = "reduce_test",
    size = "small",
    srcs = ["reduce_test.sh"],
    data = [
        "//examples:transformer.hlo",
        "//tools:hlo-opt",
        "//tools:hlo-reduce",
        "//tools:hlo-run",
    ],
)

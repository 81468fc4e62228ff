sh_test(
    name = "manual_test",
    size = "small",
    srcs = ["manual_test.py"],
    data = [
        "//:CHANGELOG.md",
        "//:README.md",
        "//docs:pages",
        "//examples:matmul_softmax.hlo",
        "//examples:mlp.hlo",
        "//examples:sharded_mlp.hlo",
        "//examples:transposed_input.hlo",
        "//tools:hlo-fuzz",
        "//tools:hlo-opt",
        "//tools:hlo-reduce",
        "//tools:hlo-report",
        "//tools:hlo-run",
    ],
)

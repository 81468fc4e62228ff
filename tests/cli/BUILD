sh_test(
    name = "hlo_run_test",
    size = "small",
    srcs = ["hlo_run_test.py"],
    args = ["$(location //tools:hlo-run)"],
    data = ["//tools:hlo-run"],
)

sh_test(
    name = "limits_test",
    size = "small",
    srcs = ["limits_test.py"],
    data = [
        "//tools:hlo-fuzz",
        "//tools:hlo-opt",
        "//tools:hlo-reduce",
        "//tools:hlo-report",
        "//tools:hlo-run",
    ],
)

sh_test(
    name = "hlo_run_test",
    size = "small",
    srcs = ["hlo_run_test.py"],
    args = ["$(location //tools:hlo-run)"],
    data = ["//tools:hlo-run"],
)

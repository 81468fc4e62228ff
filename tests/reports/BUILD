# Each test runs the tools as a user does. page_test drives the pages in Debian's Chromium.
[
    sh_test(
        name = test[:-len(".py")],
        size = "medium",
        timeout = "long",
        srcs = [test],
        data = [
            "attention.hlo",
            "flax_model.hlo",
            "flax_model.py",
            "page_test.py",
            "report_v1.json",
            "workbench.py",
            "//examples:sharded_mlp.hlo",
            "//tools:hlo-opt",
            "//tools:hlo-report",
            "//tools:hlo-run",
            "//tools:hlo-tune",
        ],
        env = {
            "PYTHONDONTWRITEBYTECODE": "1",
            "TOOLS": "tools",
        },
    )
    for test in glob(["*_test.py"])
]

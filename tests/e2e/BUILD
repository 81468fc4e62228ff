# Each test runs hlo-run as a user does, on the simulated device.
[
    sh_test(
        name = test[:-len(".py")],
        size = "medium",
        srcs = [test],
        data = glob(["**/*.hlo"]) + [
            "harness.py",
            "//examples:transposed_input.hlo",
            "//tests/golden:device_modules",
            "//tools:hlo-run",
        ],
        env = {
            "HLO_RUN": "$(rootpath //tools:hlo-run)",
            "PYTHONDONTWRITEBYTECODE": "1",
        },
    )
    for test in glob(["*_test.py"])
]

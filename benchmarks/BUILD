cc_binary(
    name = "evaluator_benchmark",
    srcs = ["evaluator_benchmark.cc"],
    deps = [
        "//hlo:module_reader",
        "//hlo/evaluator",
        "//hlo/evaluator/checking:seeded_inputs",
        "@system//:absl",
        "@extras//:benchmark",
    ],
)

cc_binary(
    name = "simulator_benchmark",
    srcs = ["simulator_benchmark.cc"],
    deps = [
        "//backends/tensix/calibration",
        "//backends/tensix/kernel",
        "//backends/tensix/sim",
        "//backends/tensix/vector",
        "@extras//:benchmark",
    ],
)

cc_binary(
    name = "planner_benchmark",
    srcs = ["planner_benchmark.cc"],
    deps = [
        "//backends/tensix/pins",
        "//backends/tensix/runtime",
        "//hlo:module_reader",
        "//passes:pipeline",
        "//tests/planner:modules",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_binary(
    name = "cache_benchmark",
    srcs = ["cache_benchmark.cc"],
    deps = [
        "//jit",
        "//xla:file",
        "//xla:status",
        "@system//:absl",
    ],
)

sh_binary(
    name = "serve_load",
    srcs = ["serve_load.py"],
    data = [
        "//python:tilewright_package",
        "//tests/python:server",
    ],
    env = {
        "PATH": "/usr/bin:/bin",  # For Debian's Python, which has gRPC.
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": "python:tests/python",
    },
)

cc_binary(
    name = "estimate_benchmark",
    srcs = ["estimate_benchmark.cc"],
    deps = [
        "//backends/tensix/program",
        "//flags:xla_flags",
        "//hlo:module_reader",
        "//passes:pipeline",
        "//xla:file",
        "//xla:parallel",
    ],
)

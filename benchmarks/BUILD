cc_binary(
    name = "evaluator_benchmark",
    srcs = ["evaluator_benchmark.cc"],
    deps = [
        "//hlo:module_reader",
        "//hlo/evaluator",
        "//hlo/evaluator/checking:seeded_inputs",
        "@system//:absl",
        "@system//:benchmark",
    ],
)

cc_binary(
    name = "simulator_benchmark",
    srcs = ["simulator_benchmark.cc"],
    deps = [
        "//backends/tensix/calibration",
        "//backends/tensix/kernel",
        "//backends/tensix/sim",
        "@system//:benchmark",
    ],
)

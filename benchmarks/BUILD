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

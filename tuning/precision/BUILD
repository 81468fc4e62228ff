load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:tuning_and_above"])

cc_library(
    name = "precision",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends:layer",
        "//backends:precision_search_proto",
        "//backends:report",
        "//backends/tensix/arithmetic",
        "//backends/tensix/kernel",
        "//backends/tensix/target",
        "//flags:options",
        "//flags:xla_flags",
        "//hlo",
        "//hlo:operation_count",
        "//hlo/evaluator",
        "//hlo/evaluator/checking:check",
        "//hlo/index",
        "//hlo/spmd",
        "//jit",
        "//passes:pass_manager",
        "//passes:pipeline",
        "//passes:target",
        "//xla",
        "//xla:literal_ops",
        "//xla:parallel",
        "//xla:printable",
        "//xla:status",
        "@system//:absl",
    ],
)

unit_test(
    name = "precision_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":precision",
        "//hlo:module_reader",
        "//hlo/evaluator/checking:seeded_inputs",
    ],
)

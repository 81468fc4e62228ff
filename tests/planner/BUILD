load("//third_party:rules.bzl", "unit_test")

cc_library(
    name = "modules",
    srcs = ["modules.cc"],
    hdrs = ["modules.h"],
    visibility = ["//:above_all_layers"],
    deps = ["@system//:absl"],
)

unit_test(
    name = "planner_test",
    size = "medium",
    srcs = glob(["*_test.cc"]) + [
        "harness.cc",
        "harness.h",
    ],
    deps = [
        ":modules",
        "//backends/tensix/access",
        "//backends/tensix/listings",
        "//backends/tensix/runtime",
        "//hlo:module_reader",
        "//hlo/evaluator/checking:check",
        "//hlo/evaluator/checking:seeded_inputs",
        "//passes:pipeline",
        "//xla:literal_ops",
    ],
)

sh_test(
    name = "cli_test",
    size = "small",
    srcs = ["cli_test.py"],
    args = [
        "$(location //tools:hlo-opt)",
        "$(location //tools:hlo-run)",
    ],
    data = [
        "//tools:hlo-opt",
        "//tools:hlo-run",
    ],
)

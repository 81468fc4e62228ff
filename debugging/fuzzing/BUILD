load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:debugging_and_above"])

# Random modules on whose results all correct compilers agree.
cc_library(
    name = "generator",
    srcs = glob(["*_recipes.cc"]) + [
        "generator.cc",
        "oracle.cc",
        "recipes.h",
        "scope.cc",
        "scope.h",
    ],
    hdrs = [
        "generator.h",
        "oracle.h",
        "random.h",
    ],
    deps = [
        "//debugging:test_case",
        "//hlo",
        "//hlo/evaluator",
        "//hlo/evaluator/checking:check",
        "//xla:literal_ops",
        "@system//:absl",
    ],
)

cc_library(
    name = "random_shardings",
    srcs = ["random_shardings.cc"],
    hdrs = ["random_shardings.h"],
    deps = [
        ":generator",
        "//hlo",
        "//passes:target",
    ],
)

cc_library(
    name = "trial",
    srcs = [
        "random_pins.cc",
        "random_pins.h",
        "trial.cc",
    ],
    hdrs = ["trial.h"],
    deps = [
        ":generator",
        ":random_shardings",
        "//backends:report",
        "//backends/tensix",
        "//backends/tensix/pins",
        "//backends/tensix/runtime",
        "//debugging:blame",
        "//debugging:test_case",
        "//hlo:module_reader",
        "//hlo/evaluator/checking:check",
        "//hlo/proto",
        "//hlo/text",
        "//passes:pipeline",
        "@system//:absl",
    ],
)

unit_test(
    name = "rules_test",
    size = "medium",
    srcs = ["rules_test.cc"],
    deps = [
        ":generator",
        "//hlo/evaluator",
        "//hlo/evaluator/checking:check",
        "//hlo/text",
        "//passes:pass_manager",
        "//passes/algsimp",
    ],
)

unit_test(
    name = "sharding_test",
    size = "medium",
    srcs = ["sharding_test.cc"],
    deps = [
        ":generator",
        ":random_shardings",
        "//passes:cluster",
        "//hlo/evaluator",
        "//hlo/evaluator/checking:check",
        "//hlo/spmd",
        "//hlo/text",
        "//passes:pass_manager",
        "//passes:target",
        "//passes/spmd",
    ],
)

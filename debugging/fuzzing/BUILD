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
    name = "trial",
    srcs = ["trial.cc"],
    hdrs = ["trial.h"],
    deps = [
        ":generator",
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

package(default_visibility = ["//:passes_and_above"])

# From a module with shardings to the program that each device runs.
cc_library(
    name = "spmd",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["passes.h"],
    ),
    hdrs = ["passes.h"],
    deps = [
        "//hlo",
        "//hlo:leaves",
        "//hlo/evaluator",
        "//hlo/index",
        "//hlo/mlir",
        "//hlo/spmd",
        "//hlo/text",
        "//passes:cluster",
        "//passes:pass",
        "//passes:target",
        "//passes/control_flow",
        "//passes/dynamic",
        "//passes/rules",
        "//passes/simplify",
        "@system//:absl",
    ],
)

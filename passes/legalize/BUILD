# Rewrites what a device cannot run.
cc_library(
    name = "legalize",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:passes_and_above"],
    deps = [
        "//hlo",
        "//hlo/evaluator",
        "//hlo/index",
        "//hlo/spmd",
        "//passes:pass",
        "//passes:target",
        "//passes/control_flow",
        "//passes/fusion",
        "//passes/layout",
        "//passes/rules",
        "//xla:literal_ops",
        "@system//:re2",
    ],
)

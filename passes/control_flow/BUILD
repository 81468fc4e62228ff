package(default_visibility = ["//:passes_and_above"])

cc_library(
    name = "control_flow",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo",
        "//hlo:inlined_metadata",
        "//hlo/evaluator",
        "//passes:pass",
        "//passes/rules",
        "@system//:absl",
    ],
)

package(default_visibility = ["//:passes_and_above"])

cc_library(
    name = "simplify",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo",
        "//hlo/evaluator",
        "//hlo/text",
        "//passes:pass",
        "//passes/rules",
        "@system//:absl",
    ],
)

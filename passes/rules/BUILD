package(default_visibility = ["//:passes_and_above"])

# Patterns, rules, and the pass that applies a list of them.
cc_library(
    name = "rules",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo",
        "//passes:pass",
        "@system//:absl",
    ],
)

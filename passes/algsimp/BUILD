package(default_visibility = ["//:passes_and_above"])

cc_library(
    name = "algsimp",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo",
        "//passes:pass",
        "//passes/rules",
        "@system//:absl",
    ],
)

package(default_visibility = ["//:passes_and_above"])

cc_library(
    name = "pass",
    hdrs = [
        "pass.h",
        "rewriter.h",
    ],
    deps = [
        "//flags:options",
        "@system//:absl",
    ],
)

package(default_visibility = ["//:backends_and_above"])

cc_library(
    name = "interpreter",
    srcs = ["backend.cc"],
    hdrs = ["backend.h"],
    deps = [
        "//backends:backend",
        "//hlo/evaluator",
        "//xla:status",
        "@system//:absl",
    ],
)

package(default_visibility = ["//:backends_and_above"])

cc_library(
    name = "interpreter",
    srcs = ["backend.cc"],
    hdrs = ["backend.h"],
    deps = [
        "//backends:archive",
        "//backends:backend",
        "//hlo/evaluator",
        "//hlo/spmd",
        "//xla:literal_ops",
        "//xla:status",
        "@system//:absl",
    ],
)

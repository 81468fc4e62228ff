# What the passes are told of a system of chips.
cc_library(
    name = "cluster",
    srcs = ["cluster.cc"],
    hdrs = ["cluster.h"],
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/ethernet",
        "//backends/tensix/target",
        "//passes:cluster",
    ],
)

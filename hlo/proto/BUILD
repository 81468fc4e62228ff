package(default_visibility = ["//:hlo_and_above"])

cc_library(
    name = "proto",
    hdrs = ["writer.h"],
    deps = ["//hlo"],
)

cc_library(
    name = "modules",
    srcs = ["modules.cc"],
    hdrs = ["modules.h"],
    visibility = ["//:above_all_layers"],
    deps = ["@system//:absl"],
)

package(default_visibility = ["//:xla_and_above"])

cc_library(
    name = "status",
    srcs = ["status.cc"],
    hdrs = ["status.h"],
    deps = ["@system//:absl"],
)

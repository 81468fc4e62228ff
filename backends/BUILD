load("//third_party:rules.bzl", "proto_cc_library")

package(default_visibility = ["//:backends_and_above"])

cc_library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = [
        "//hlo",
        "//hlo/evaluator",
        "//xla",
        "@system//:absl",
    ],
)

proto_cc_library(
    name = "report_proto",
    src = "report.proto",
)

cc_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":report_proto",
        "@system//:absl",
        "@system//:protobuf",
    ],
)

load("//third_party:rules.bzl", "proto_cc_library")

proto_cc_library(
    name = "pins_proto",
    src = "pins.proto",
    visibility = ["//tests/fuzz/readers:__pkg__"],
)

# Choices that a user makes in the planner's place.
cc_library(
    name = "pins",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        ":pins_proto",
        "//backends/tensix/emit",
        "//backends/tensix/plan",
        "//xla",
        "//xla:decoding",
        "//xla:file",
        "//xla:status",
        "@system//:absl",
        "@system//:protobuf",
    ],
)

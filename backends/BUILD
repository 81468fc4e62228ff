load("//third_party:rules.bzl", "proto_cc_library")

package(default_visibility = ["//:backends_and_above"])

cc_library(
    name = "backend",
    hdrs = [
        "backend.h",
        "memory_use.h",
        "run_options.h",
    ],
    deps = [
        "//hlo",
        "//hlo/evaluator",
        "//xla",
        "@system//:absl",
    ],
)

cc_library(
    name = "labels",
    srcs = ["labels.cc"],
    hdrs = ["labels.h"],
    deps = [
        "//hlo",
        "//hlo:inlined_metadata",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_library(
    name = "archive",
    srcs = ["archive.cc"],
    hdrs = ["archive.h"],
    deps = [
        ":labels",
        "//hlo",
        "//hlo:module_reader",
        "//hlo/proto",
        "//xla:limit_table",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_library(
    name = "report_sum",
    srcs = ["report_sum.cc"],
    hdrs = ["report_sum.h"],
    deps = [
        ":report",
        "@system//:absl",
    ],
)

proto_cc_library(
    name = "precision_search_proto",
    src = "precision_search.proto",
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
        "//xla:printable",
        "//xla:status",
        "@system//:absl",
        "@system//:protobuf",
    ],
)

cc_library(
    name = "failure",
    srcs = ["failure.cc"],
    hdrs = ["failure.h"],
    deps = [
        ":report",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_library(
    name = "compile_report",
    srcs = ["compile_report.cc"],
    hdrs = ["compile_report.h"],
    deps = [
        ":report_proto",
        "//flags:xla_flags",
        "//passes:pass_manager",
        "@system//:absl",
    ],
)

cc_library(
    name = "layer",
    srcs = ["layer.cc"],
    hdrs = ["layer.h"],
    deps = ["@system//:absl"],
)

cc_library(
    name = "trace",
    hdrs = ["trace.h"],
)

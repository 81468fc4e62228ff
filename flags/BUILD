load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:flags_and_above"])

exports_files(["version.h"])

cc_library(
    name = "options",
    hdrs = [
        "options.h",
        "version.h",
    ],
    deps = ["//xla:status"],
)

cc_library(
    name = "xla_flags",
    srcs = [
        "option_table.cc",
        "xla_flags.cc",
    ],
    hdrs = [
        "option_table.h",
        "xla_flags.h",
    ],
    deps = [
        ":options",
        "//xla",
        "//xla:decoding",
        "//xla:file",
        "//xla:limit_table",
        "//xla:status",
        "@system//:absl",
        "@system//:re2",
    ],
)

cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = ["command_line.h"],
    deps = [
        ":options",
        ":xla_flags",
        "//xla",
        "//xla:decoding",
        "//xla:file",
        "//xla:printable",
        "//xla:status",
        "@system//:absl",
        "@system//:gflags",
    ],
)

unit_test(
    name = "flags_test",
    srcs = ["flags_test.cc"],
    deps = [
        ":command_line",
        ":xla_flags",
        "//xla:file",
        "@system//:gflags",
    ],
)

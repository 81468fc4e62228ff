load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:xla_and_above"])

cc_library(
    name = "status",
    srcs = [
        "interruption.cc",
        "status.cc",
    ],
    hdrs = [
        "interruption.h",
        "limits.h",
        "status.h",
        "watch.h",
    ],
    deps = ["@system//:absl"],
)

cc_library(
    name = "xla",
    srcs = [
        "element_type.cc",
        "float_formats.cc",
        "literal.cc",
        "shape.cc",
        "suggest.cc",
    ],
    hdrs = [
        "division.h",
        "element_type.h",
        "float_formats.h",
        "layout_extras.h",
        "literal.h",
        "shape.h",
        "suggest.h",
    ],
    deps = [
        ":limit_table",
        ":status",
        "@system//:absl",
    ],
)

cc_library(
    name = "limit_table",
    srcs = ["limit_table.cc"],
    hdrs = ["limit_table.h"],
    deps = [
        ":status",
        "@system//:absl",
    ],
)

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = [
        "file.h",
        "interrupts.h",
    ],
    deps = [
        ":limit_table",
        ":status",
        "@system//:absl",
        "@system//:zlib",
    ],
)

cc_library(
    name = "folder",
    srcs = ["folder.cc"],
    hdrs = ["folder.h"],
    deps = [
        ":file",
        ":status",
        "@system//:absl",
    ],
)

cc_library(
    name = "parallel",
    srcs = [
        "parallel.cc",
        "worker_pool.cc",
    ],
    hdrs = [
        "parallel.h",
        "worker_pool.h",
    ],
    linkopts = ["-pthread"],
    deps = ["@system//:absl"],
)

cc_library(
    name = "host_memory",
    srcs = ["host_memory.cc"],
    hdrs = ["host_memory.h"],
    deps = [
        ":file",
        ":limit_table",
        ":status",
        "@system//:absl",
    ],
)

# The inner loops of everything that works on whole literals. GCC vectorizes them only at -O3.
cc_library(
    name = "loops",
    srcs = [
        "lanes.cc",
        "strided_copy.cc",
    ],
    hdrs = [
        "lanes.h",
        "strided_copy.h",
    ],
    copts = ["-O3"],
    deps = [
        ":parallel",
        ":xla",
    ],
)

cc_library(
    name = "literal_ops",
    srcs = ["literal_ops.cc"],
    hdrs = ["literal_ops.h"],
    deps = [
        ":loops",
        ":parallel",
        ":xla",
    ],
)

cc_library(
    name = "npz",
    srcs = [
        "npy.cc",
        "npz.cc",
    ],
    hdrs = [
        "npy.h",
        "npz.h",
    ],
    deps = [
        ":file",
        ":host_memory",
        ":limit_table",
        ":literal_ops",
        ":status",
        ":xla",
        "@system//:absl",
        "@system//:re2",
        "@system//:zip",
    ],
)

unit_test(
    name = "xla_test",
    srcs = [
        "host_test.cc",
        "values_test.cc",
    ],
    deps = [
        ":decoding",
        ":file",
        ":literal_ops",
        ":loops",
        ":npz",
        ":parallel",
        ":xla",
    ],
)

cc_library(
    name = "printable",
    srcs = ["printable.cc"],
    hdrs = ["printable.h"],
    deps = ["@system//:absl"],
)

cc_library(
    name = "shell",
    srcs = ["shell.cc"],
    hdrs = ["shell.h"],
    deps = ["@system//:absl"],
)

cc_library(
    name = "decoding",
    srcs = ["decoding.cc"],
    hdrs = ["decoding.h"],
    deps = [
        "@system//:absl",
        "@system//:rapidjson",
    ],
)

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    copts = ["-O1"],
    deps = ["@system//:json"],
)

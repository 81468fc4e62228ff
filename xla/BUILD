package(default_visibility = ["//:xla_and_above"])

cc_library(
    name = "status",
    srcs = ["status.cc"],
    hdrs = ["status.h"],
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
        "element_type.h",
        "float_formats.h",
        "layout_extras.h",
        "literal.h",
        "shape.h",
        "suggest.h",
    ],
    deps = [
        ":status",
        "@system//:absl",
    ],
)

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = [
        ":status",
        "@system//:absl",
        "@system//:zlib",
    ],
)

cc_library(
    name = "parallel",
    srcs = ["parallel.cc"],
    hdrs = ["parallel.h"],
    linkopts = ["-pthread"],
    deps = ["@system//:absl"],
)

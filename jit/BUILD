load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:jit_and_above"])

cc_library(
    name = "platforms",
    srcs = ["platforms.cc"],
    hdrs = ["platforms.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//backends:backend",
        "//backends/interpreter",
        "//backends/tensix",
        "@system//:absl",
    ],
)

cc_library(
    name = "jit",
    srcs = ["compiler.cc"],
    hdrs = [
        "compiler.h",
        "stopwatch.h",
    ],
    deps = [
        ":platforms",
        "//backends:backend",
        "//backends:report",
        "//debugging:blame",
        "//flags:options",
        "//hlo",
        "//hlo:module_reader",
        "//hlo/text",
        "//passes:pipeline",
        "//xla",
        "//xla:literal_ops",
        "//xla:status",
        "@system//:absl",
    ],
)

unit_test(
    name = "jit_test",
    srcs = ["compiler_test.cc"],
    deps = [
        ":jit",
        "//backends:report",
        "//hlo:module_reader",
    ],
)

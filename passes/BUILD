load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:passes_and_above"])

# What a pass is written against.
cc_library(
    name = "pass",
    srcs = [
        "pass.cc",
        "rewriter.cc",
    ],
    hdrs = [
        "pass.h",
        "rewriter.h",
    ],
    deps = [
        "//flags:options",
        "//hlo",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_library(
    name = "cluster",
    hdrs = ["cluster.h"],
    deps = ["//xla"],
)

cc_library(
    name = "target",
    srcs = [
        "slices.cc",
        "target.cc",
    ],
    hdrs = [
        "slices.h",
        "target.h",
    ],
    deps = ["//hlo"],
)

cc_library(
    name = "pass_manager",
    srcs = [
        "dumper.cc",
        "pass_manager.cc",
        "pass_statistics.cc",
    ],
    hdrs = [
        "dumper.h",
        "pass_manager.h",
        "pass_statistics.h",
    ],
    deps = [
        ":pass",
        "//flags:xla_flags",
        "//hlo",
        "//hlo/proto",
        "//hlo/text",
        "//xla:file",
        "@system//:absl",
        "@system//:re2",
    ],
)

cc_library(
    name = "pipeline",
    srcs = [
        "option_patterns.cc",
        "pipeline.cc",
        "registry.cc",
    ],
    hdrs = [
        "option_patterns.h",
        "pipeline.h",
        "registry.h",
    ],
    deps = [
        ":pass",
        ":pass_manager",
        "//passes/algsimp",
        "//passes/control_flow",
        "//passes/dynamic",
        "//passes/fusion",
        "//passes/layout",
        "//passes/legalize",
        "//passes/simplify",
        "//passes/spmd",
        "//xla",
        "@system//:absl",
        "@system//:re2",
    ],
)

unit_test(
    name = "passes_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":pass_manager",
        ":pipeline",
        "//hlo",
        "//hlo/text",
        "//passes/rules",
    ],
)

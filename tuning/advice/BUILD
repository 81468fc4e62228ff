load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:tuning_and_above"])

# The same module at another batch, or with a padded dimension.
cc_library(
    name = "resize",
    srcs = [
        "dimension_graph.cc",
        "resize.cc",
    ],
    hdrs = [
        "dimension_graph.h",
        "resize.h",
    ],
    deps = [
        "//hlo",
        "//xla:status",
        "@system//:absl",
        "@system//:re2",
    ],
)

# Finds what would make a module faster, by trying it.
cc_library(
    name = "advice",
    srcs = [
        "advisor.cc",
        "findings.cc",
        "findings.h",
        "option_proposals.cc",
        "proposal.h",
        "proposals.cc",
        "size_proposals.cc",
    ],
    hdrs = ["advisor.h"],
    deps = [
        ":resize",
        "//backends:report",
        "//backends/views:pairing",
        "//flags:xla_flags",
        "//hlo",
        "//jit",
        "//xla:shell",
        "//xla:status",
        "@system//:absl",
    ],
)

unit_test(
    name = "resize_test",
    srcs = ["resize_test.cc"],
    deps = [
        ":resize",
        "//hlo:module_reader",
        "//hlo/text",
    ],
)

load("//third_party:rules.bzl", "unit_test")

# What the passes are told of the chip.
cc_library(
    name = "target",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/plan",
        "//flags:options",
        "//hlo/text",
        "//passes:target",
        "@system//:re2",
    ],
)

unit_test(
    name = "plan_memory_test",
    srcs = ["plan_memory_test.cc"],
    deps = [
        ":target",
        "//hlo:module_reader",
    ],
)

load("//third_party:rules.bzl", "unit_test")

# Chooses the grid, blocks and buffers of one kernel.
cc_library(
    name = "plan",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/device",
        "//backends/tensix/nest",
    ],
)

unit_test(
    name = "distribution_test",
    srcs = ["distribution_test.cc"],
    deps = [":plan"],
)

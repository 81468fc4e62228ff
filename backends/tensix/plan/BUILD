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

# Writes the reader, compute and writer programs of a planned nest.
cc_library(
    name = "emit",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/plan",
    ],
)

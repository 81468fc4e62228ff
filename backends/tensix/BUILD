# The Tensix backend.
cc_library(
    name = "tensix",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends:backend",
        "//backends/tensix/cluster",
        "//backends/tensix/listings",
        "//backends/tensix/metalium",
        "//backends/tensix/pins",
        "//backends/tensix/runtime",
        "//xla:file",
    ],
)

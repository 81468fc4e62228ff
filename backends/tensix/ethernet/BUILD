package(default_visibility = ["//:backends_and_above"])

# The simulator of the links between chips.
cc_library(
    name = "ethernet",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends/tensix/device",
        "//xla",
        "@system//:absl",
    ],
)

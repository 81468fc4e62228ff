# Which elements a kernel reads and writes, in all and at each depth of its loops.
cc_library(
    name = "access",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/emit",
        "//backends/tensix/plan",
        "//hlo/index",
        "@system//:absl",
        "@system//:isl",
    ],
)

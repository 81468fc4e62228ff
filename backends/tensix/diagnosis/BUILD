# Why a kernel misses the roofline.
cc_library(
    name = "diagnosis",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/device",
        "//backends/tensix/program",
        "//backends/tensix/sim",
        "//backends/tensix/target",
        "//flags:options",
        "//hlo",
        "//xla:host_memory",
        "@system//:absl",
    ],
)

# From a fused module to steps, kernels and addresses.
cc_library(
    name = "program",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends:failure",
        "//backends/tensix/emit",
        "//backends/tensix/pins",
        "//backends/tensix/sim",
        "//backends/tensix/target",
        "//hlo:leaves",
        "//hlo/spmd",
        "//passes/control_flow",
        "//passes/dynamic",
        "//passes/fusion",
        "//passes/legalize",
        "//passes/simplify",
        "//passes/spmd",
        "//xla:parallel",
        "@system//:re2",
    ],
)

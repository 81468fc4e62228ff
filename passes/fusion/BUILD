# Groups instructions into kernels.
cc_library(
    name = "fusion",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:passes_and_above"],
    deps = [
        "//hlo",
        "//hlo/index",
        "//passes:pass",
        "//passes:target",
        "//passes/control_flow",
        "//xla:parallel",
    ],
)

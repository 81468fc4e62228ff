# Chooses dimension orders and tilings.
cc_library(
    name = "layout",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:passes_and_above"],
    deps = [
        "//hlo",
        "//hlo/index",
        "//hlo/spmd",
        "//passes:pass",
        "//passes:target",
    ],
)

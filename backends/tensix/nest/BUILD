# From a fusion's body to the loop-nest form.
cc_library(
    name = "nest",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/kernel",
        "//hlo",
        "//hlo/index",
    ],
)

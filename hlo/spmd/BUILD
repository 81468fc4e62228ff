package(default_visibility = ["//:hlo_and_above"])

# What it means for several devices to run one module.
cc_library(
    name = "spmd",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo",
        "//hlo/text",
        "//xla",
        "//xla:literal_ops",
        "//xla:loops",
        "//xla:status",
        "@system//:absl",
    ],
)

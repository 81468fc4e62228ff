# The stages that hlo-opt prints.
cc_library(
    name = "listings",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],  # It only joins strings.
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends:report_proto",
        "//backends/tensix/access",
        "//backends/tensix/pins",
        "//backends/tensix/program",
        "//hlo/text",
        "//xla:json",
    ],
)

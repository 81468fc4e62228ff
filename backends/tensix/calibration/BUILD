load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:backends_and_above"])

cc_library(
    name = "calibration",
    srcs = [
        "calibration.cc",
        "csv.cc",
        "ethernet_rows.cc",
        "experiment.cc",
        "host_rows.cc",
        "matmul_kernels.cc",
        "matmul_rows.cc",
        "tile_rows.cc",
        "trace_rows.cc",
        "transfer_rows.cc",
    ],
    hdrs = [
        "calibration.h",
        "csv.h",
        "experiment.h",
        "matmul_kernels.h",
    ],
    linkopts = ["-lcsv"],  # pkg-config does not know it.
    deps = [
        "//backends/tensix/device",
        "//backends/tensix/ethernet",
        "//backends/tensix/kernel",
        "//backends/tensix/sim",
        "//backends/tensix/vector",
        "//xla",
        "//xla:decoding",
        "//xla:file",
        "//xla:parallel",
        "//xla:status",
        "@system//:absl",
        "@system//:re2",
    ],
)

unit_test(
    name = "calibration_test",
    srcs = glob(["*_test.cc"]),
    data = glob(["measured/*.csv"]),
    deps = [
        ":calibration",
        "//backends/tensix/sim",
        "//xla",
        "//xla:file",
    ],
)

# What the simulator and its calibration are built from: no HLO, no pass and no planner.
genquery(
    name = "dependencies",
    expression = "deps(//backends/tensix/calibration)",
    opts = [
        "--noimplicit_deps",
        "--output=package",
    ],
    scope = [":calibration"],
)

sh_test(
    name = "layering_test",
    size = "small",
    srcs = ["layering_test.sh"],
    args = ["$(location :dependencies)"],
    data = [":dependencies"],
)

load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:backends_and_above"])

cc_library(
    name = "kernel",
    srcs = [
        "kernel.cc",
        "listing.cc",
        "op_table.h",
        "program_builder.cc",
        "tile.cc",
        "vector_routine.cc",
    ],
    hdrs = [
        "kernel.h",
        "program_builder.h",
        "tile.h",
        "vector_routine.h",
    ],
    copts = ["-O3"],  # Vectorizes the block-float loops.
    deps = [
        "//xla",
        "@system//:absl",
    ],
)

unit_test(
    name = "kernel_test",
    srcs = glob(["*_test.cc"]),
    deps = [":kernel"],
)

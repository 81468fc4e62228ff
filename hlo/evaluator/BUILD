load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:hlo_and_above"])

# The inner loops, which GCC vectorizes and unrolls only at -O3.
LOOPS = [
    "float_product.cc",
    "real_functions.cc",
]

cc_library(
    name = "loops",
    srcs = LOOPS,
    hdrs = [
        "float_product.h",
        "lane_functions.h",
    ],
    copts = [
        "-O3",
        "-fno-math-errno",
    ],
    textual_hdrs = ["float_product.cc"],
    visibility = ["//visibility:private"],
    deps = [
        "//hlo",
        "//xla",
        "//xla:loops",
        "@system//:highway",
    ],
)

cc_library(
    name = "evaluator",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = LOOPS + [
            "*_test.cc",
            "evaluator.h",
        ],
    ),
    hdrs = ["evaluator.h"],
    deps = [
        ":loops",
        "//hlo",
        "//hlo/spmd",
        "//xla",
        "//xla:host_memory",
        "//xla:limit_table",
        "//xla:literal_ops",
        "//xla:loops",
        "//xla:parallel",
        "@system//:absl",
        "@system//:eigen",
    ],
)

unit_test(
    name = "evaluator_test",
    srcs = ["evaluator_test.cc"],
    deps = [
        ":evaluator",
        "//hlo:module_reader",
        "//hlo/text",
        "//xla:literal_ops",
    ],
)

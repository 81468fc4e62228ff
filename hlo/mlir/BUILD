load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:hlo_and_above"])

# StableHLO: text and bytecode are read into ir.h's form, and to_hlo/ makes a module of that.
cc_library(
    name = "mlir",
    srcs = glob(
        [
            "**/*.cc",
            "**/*.h",
        ],
        exclude = [
            "reader.h",
            "shardy_calls.h",
            "*_test.cc",
        ],
    ),
    hdrs = [
        "reader.h",
        "shardy_calls.h",
    ],
    deps = [
        "//hlo",
        "//hlo/spmd",
        "//hlo/text",
        "//xla",
        "//xla:limit_table",
        "//xla:literal_ops",
        "//xla:status",
        "@system//:absl",
    ],
)

unit_test(
    name = "mlir_test",
    srcs = ["reader_test.cc"],
    data = ["//tests/fuzz/readers:corpus/stablehlo_bytecode/seed_control"],
    deps = [
        "//hlo:module_reader",
        "//hlo/evaluator",
        "//hlo/text",
        "//xla:file",
        "//xla:limit_table",
    ],
)

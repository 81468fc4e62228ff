load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:hlo_and_above"])

# The IR: opcode table, shape inference, verifier and builder.
cc_library(
    name = "hlo",
    srcs = [
        "annotations.cc",
        "attributes.cc",
        "builder.cc",
        "computation.cc",
        "dynamic_dimensions.cc",
        "implicit_operands.cc",
        "instruction.cc",
        "instruction_rare.h",
        "mesh.cc",
        "module.cc",
        "name_table.cc",
        "opcode_table.cc",
        "shape_inference.cc",
        "size_rules.cc",
        "syntax.cc",
        "verifier.cc",
    ] + glob(["inference/*"]),
    hdrs = [
        "annotations.h",
        "attributes.h",
        "builder.h",
        "computation.h",
        "custom_calls.h",
        "dynamic_dimensions.h",
        "implicit_operands.h",
        "instruction.h",
        "limits.h",
        "loaded_module.h",
        "mesh.h",
        "module.h",
        "products.h",
        "name_table.h",
        "opcode.h",
        "opcode_table.h",
        "shape_inference.h",
        "size_rules.h",
        "syntax.h",
        "verifier.h",
    ],
    deps = [
        "//xla",
        "//xla:limit_table",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_library(
    name = "leaves",
    hdrs = ["leaves.h"],
    deps = ["//xla"],
)

cc_library(
    name = "inlined_metadata",
    srcs = ["inlined_metadata.cc"],
    hdrs = ["inlined_metadata.h"],
    deps = [
        ":hlo",
        "@system//:absl",
    ],
)

cc_library(
    name = "operation_count",
    srcs = ["operation_count.cc"],
    hdrs = ["operation_count.h"],
    deps = [
        ":hlo",
        "@system//:absl",
    ],
)

cc_library(
    name = "module_reader",
    srcs = ["module_reader.cc"],
    hdrs = ["module_reader.h"],
    deps = [
        ":hlo",
        "//hlo/mlir",
        "//hlo/proto",
        "//hlo/text",
        "//xla:file",
    ],
)

# One program for the IR and both its forms.
unit_test(
    name = "hlo_test",
    srcs = [
        "graph_test.cc",
        "testing.cc",
        "testing.h",
        "verifier_test.cc",
        "//hlo/proto:proto_test.cc",
        "//hlo/text:text_test.cc",
    ],
    data = ["testdata/language.hlo"],
    deps = [":module_reader"],
)

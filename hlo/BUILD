package(default_visibility = ["//:hlo_and_above"])

# The IR: opcode table, shape inference, verifier and builder.
cc_library(
    name = "hlo",
    srcs = [
        "annotations.cc",
        "attributes.cc",
        "builder.cc",
        "computation.cc",
        "instruction.cc",
        "instruction_rare.h",
        "module.cc",
        "name_table.cc",
        "old_forms.cc",
        "opcode_table.cc",
        "shape_inference.cc",
        "syntax.cc",
        "verifier.cc",
    ] + glob(["inference/*"]),
    hdrs = [
        "annotations.h",
        "attributes.h",
        "builder.h",
        "computation.h",
        "instruction.h",
        "limits.h",
        "loaded_module.h",
        "module.h",
        "name_table.h",
        "old_forms.h",
        "opcode.h",
        "opcode_table.h",
        "shape_inference.h",
        "syntax.h",
        "verifier.h",
    ],
    deps = [
        "//xla",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_library(
    name = "module_reader",
    srcs = ["module_reader.cc"],
    hdrs = ["module_reader.h"],
    deps = [
        ":hlo",
        "//hlo/proto",
        "//hlo/text",
        "//xla:file",
    ],
)

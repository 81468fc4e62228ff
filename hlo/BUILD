package(default_visibility = ["//:hlo_and_above"])

# The IR: opcode table, shape inference, verifier and builder.
cc_library(
    name = "hlo",
    hdrs = glob(
        ["*.h"],
        exclude = ["module_reader.h"],
    ),
    deps = ["//xla:status"],
)

cc_library(
    name = "module_reader",
    hdrs = ["module_reader.h"],
    deps = [":hlo"],
)

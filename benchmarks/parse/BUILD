cc_binary(
    name = "time_parser",
    srcs = ["time_parser.cc"],
    deps = [
        "//hlo:module_reader",
        "//hlo/mlir",
        "//hlo/text",
        "//xla:file",
    ],
)

cc_binary(
    name = "time_parser",
    srcs = ["time_parser.cc"],
    deps = [
        "//hlo/text",
        "//xla:file",
    ],
)

package(default_visibility = ["//:hlo_and_above"])

PUBLIC_HEADERS = [
    "annotation_parser.h",
    "annotation_printer.h",
    "dot_graph.h",
    "literal_printer.h",
    "parser.h",
    "printer.h",
    "scanner.h",
    "source_text.h",
]

cc_library(
    name = "text",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS + ["*_test.cc"],
    ),
    hdrs = PUBLIC_HEADERS,
    deps = [
        "//hlo",
        "//xla",
        "//xla:decoding",
        "//xla:status",
        "@system//:absl",
    ],
)

exports_files(["text_test.cc"])

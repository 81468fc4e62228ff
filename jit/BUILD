load("//third_party:rules.bzl", "proto_cc_library", "unit_test")

package(default_visibility = ["//:jit_and_above"])

PUBLIC_HEADERS = [
    "buffer.h",
    "cache.h",
    "cancellation.h",
    "client.h",
    "compiler.h",
    "guarded.h",
    "program.h",
    "recording.h",
    "stopwatch.h",
]

cc_library(
    name = "platforms",
    srcs = ["platforms.cc"],
    hdrs = ["platforms.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//backends:backend",
        "//backends/interpreter",
        "//backends/tensix",
        "@system//:absl",
    ],
)

proto_cc_library(
    name = "saved_program_proto",
    src = "saved_program.proto",
    visibility = ["//jit:__subpackages__"],
)

cc_library(
    name = "jit",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS + [
            "*_test.cc",
            "platforms.*",
            "testing.h",
        ],
    ),
    hdrs = PUBLIC_HEADERS,
    deps = [
        ":platforms",
        ":saved_program_proto",
        "//backends:archive",
        "//backends:backend",
        "//backends:compile_report",
        "//backends:labels",
        "//backends:report",
        "//backends:report_sum",
        "//backends/tensix",
        "//debugging:blame",
        "//flags:options",
        "//flags:xla_flags",
        "//hlo",
        "//hlo:leaves",
        "//hlo:module_reader",
        "//hlo/proto",
        "//hlo/spmd",
        "//hlo/text",
        "//passes:pass_manager",
        "//passes:pipeline",
        "//xla",
        "//xla:file",
        "//xla:limit_table",
        "//xla:literal_ops",
        "//xla:status",
        "@system//:absl",
        "@system//:sodium",
    ],
)

unit_test(
    name = "jit_test",
    srcs = [
        "cache_test.cc",
        "compiler_test.cc",
        "concurrency_test.cc",
        "saving_test.cc",
        "testing.h",
    ],
    data = glob(["testdata/*"]),
    deps = [
        ":jit",
        ":saved_program_proto",
        "//hlo:module_reader",
        "//xla:file",
    ],
)

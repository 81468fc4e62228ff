load(":fuzz_target.bzl", "fuzz_target")

cc_library(
    name = "checks",
    testonly = True,
    srcs = ["checks.cc"],
    hdrs = ["checks.h"],
    deps = ["@system//:absl"],
)

cc_library(
    name = "replay",
    testonly = True,
    srcs = ["replay.cc"],
    deps = [":checks"],
)

cc_library(
    name = "module_checks",
    testonly = True,
    srcs = ["module_checks.cc"],
    hdrs = ["module_checks.h"],
    deps = [
        ":checks",
        "//hlo",
        "//hlo:module_reader",
        "//hlo/evaluator",
        "//hlo/evaluator/checking:seeded_inputs",
        "//hlo/proto",
        "//hlo/text",
        "//passes:pipeline",
    ],
)

cc_library(
    name = "field_mutator",
    testonly = True,
    srcs = ["field_mutator.cc"],
    hdrs = ["field_mutator.h"],
    deps = [
        "//hlo",
        "@system//:absl",
        "@system//:protobuf",
    ],
)

fuzz_target(
    name = "hlo_text",
    deps = [":module_checks"],
)

fuzz_target(
    name = "stablehlo_text",
    deps = [":module_checks"],
)

fuzz_target(
    name = "stablehlo_bytecode",
    deps = [
        ":module_checks",
        "//hlo/mlir",
    ],
)

fuzz_target(
    name = "hlo_proto",
    deps = [
        ":field_mutator",
        ":module_checks",
        "//hlo/proto:hlo_proto",
        "@system//:protobuf",
    ],
)

fuzz_target(
    name = "npy",
    deps = ["//xla:npz"],
)

fuzz_target(
    name = "xla_flags",
    deps = ["//flags:xla_flags"],
)

cc_library(
    name = "device_run",
    testonly = True,
    srcs = ["device_run.cc"],
    hdrs = ["device_run.h"],
    deps = [
        ":checks",
        "//backends:report",
        "//jit",
        "@system//:absl",
    ],
)

fuzz_target(
    name = "device",
    deps = [
        ":device_run",
        ":field_mutator",
        "//backends/tensix/device:description_proto",
    ],
)

fuzz_target(
    name = "pins",
    deps = [
        ":device_run",
        ":field_mutator",
        "//backends/tensix/pins",
        "//backends/tensix/pins:pins_proto",
    ],
)

exports_files(["corpus/stablehlo_bytecode/seed_control"])

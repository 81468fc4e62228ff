load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "sim",
    srcs = [
        "access_checker.cc",
        "access_checker.h",
        "agenda.h",
        "bytecode.cc",
        "bytecode.h",
        "compute_engine.cc",
        "compute_engine.h",
        "compute_pipeline.h",
        "interpreter.cc",
        "interpreter.h",
        "launch.cc",
        "launch.h",
        "memory.cc",
        "memory.h",
        "network.cc",
        "network.h",
        "profile.cc",
        "race_checker.cc",
        "race_checker.h",
        "rules.h",
        "simulator.cc",
        "statements.h",
        "timeline.cc",
        "timeline.h",
        "timing.cc",
        "timing.h",
        "values.cc",
        "values.h",
        "verifier.cc",
        "verifier.h",
    ],
    hdrs = [
        "hazards.h",
        "profile.h",
        "simulator.h",
    ],
    copts = ["-O3"],
    linkopts = ["-pthread"],
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/arithmetic",
        "//backends/tensix/device",
        "//backends/tensix/kernel",
        "//xla:parallel",
        "//xla:status",
        "@system//:absl",
    ],
)

unit_test(
    name = "sim_test",
    srcs = glob(["*_test.cc"]) + ["test_rig.h"],
    deps = [
        ":sim",
        "//backends/tensix/device",
        "//backends/tensix/kernel",
        "//xla",
    ],
)

load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:debugging_and_above"])

cc_library(
    name = "test_case",
    srcs = ["test_case.cc"],
    hdrs = ["test_case.h"],
    deps = [
        "//flags:options",
        "//flags:xla_flags",
        "//hlo",
        "//hlo/evaluator/checking:check",
        "//hlo/evaluator/checking:seeded_inputs",
        "//hlo/text",
        "//xla:file",
        "//xla:npz",
        "//xla:shell",
        "@system//:absl",
        "@system//:re2",
    ],
)

cc_library(
    name = "reducer",
    srcs = [
        "edits.cc",
        "edits.h",
        "reducer.cc",
    ],
    hdrs = ["reducer.h"],
    deps = [
        ":test_case",
        "//hlo/evaluator",
        "//xla:literal_ops",
        "@system//:absl",
    ],
)

cc_library(
    name = "blame",
    srcs = ["blame.cc"],
    hdrs = ["blame.h"],
    deps = [
        ":test_case",
        "//backends:backend",
        "//backends:report",
        "//hlo/evaluator/checking:check",
        "//passes:pass_manager",
        "@system//:absl",
    ],
)

unit_test(
    name = "debugging_test",
    srcs = ["planted_faults_test.cc"],
    deps = [
        ":blame",
        ":reducer",
        "//backends/tensix",
        "//hlo:module_reader",
        "//passes:pipeline",
    ],
)

package(default_visibility = ["//:above_all_layers"])

cc_binary(
    name = "hlo-run",
    srcs = [
        "hlo_run.cc",
        "hlo_run_files.cc",
        "hlo_run_files.h",
        "hlo_run_flags.cc",
        "hlo_run_flags.h",
    ],
    deps = [
        ":arguments",
        ":progress_line",
        ":warnings",
        "//backends:compile_report",
        "//backends:failure",
        "//backends:report",
        "//backends:trace",
        "//backends/views:page",
        "//backends/views:summary",
        "//debugging:test_case",
        "//flags:command_line",
        "//hlo:module_reader",
        "//hlo/evaluator/checking:check",
        "//hlo/evaluator/checking:seeded_inputs",
        "//hlo/text",
        "//jit",
        "//passes:pass_manager",
        "//passes:pipeline",
        "//tuning/advice",
        "//tuning/advice:resize",
        "//xla:file",
        "//xla:host_memory",
        "//xla:npz",
        "//xla:status",
        "@system//:absl",
        "@system//:gflags",
    ],
)

cc_binary(
    name = "hlo-report",
    srcs = ["hlo_report.cc"],
    deps = [
        ":arguments",
        "//backends:report",
        "//backends/views:page",
        "//backends/views:summary",
        "//flags:command_line",
        "//xla:file",
        "//xla:status",
        "@system//:absl",
        "@system//:gflags",
    ],
)

cc_binary(
    name = "hlo-tune",
    srcs = ["hlo_tune.cc"],
    deps = [
        ":arguments",
        ":progress_line",
        "//backends/views:precision",
        "//flags:command_line",
        "//hlo:module_reader",
        "//hlo/evaluator/checking:seeded_inputs",
        "//jit",
        "//passes/spmd",
        "//tuning/precision",
        "//xla:file",
        "//xla:npz",
        "//xla:status",
        "@system//:absl",
        "@system//:gflags",
    ],
)

cc_library(
    name = "progress_line",
    srcs = ["progress_line.cc"],
    hdrs = ["progress_line.h"],
    deps = [
        "//xla:file",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_library(
    name = "warnings",
    hdrs = ["warnings.h"],
    deps = [
        "//passes:pass_manager",
        "//xla:printable",
        "@system//:absl",
    ],
)

cc_library(
    name = "arguments",
    hdrs = ["arguments.h"],
    deps = [
        "//xla:status",
        "@system//:absl",
    ],
)

exports_files(
    [
        "hlo_golden.py",
        "reference_pages.sh",
    ],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "module_formats",
    srcs = ["module_formats.cc"],
    hdrs = ["module_formats.h"],
    deps = [
        "//hlo",
        "//hlo:module_reader",
        "//hlo/proto",
        "//hlo/text",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_binary(
    name = "hlo-opt",
    srcs = [
        "hlo_opt.cc",
        "hlo_opt_pieces.cc",
        "hlo_opt_pieces.h",
    ],
    deps = [
        ":arguments",
        ":module_formats",
        ":progress_line",
        ":warnings",
        "//debugging:blame",
        "//flags:command_line",
        "//hlo/evaluator/checking:check",
        "//hlo/evaluator/checking:seeded_inputs",
        "//jit",
        "//passes:pipeline",
        "//xla:file",
        "//xla:folder",
        "//xla:status",
        "@system//:absl",
        "@system//:gflags",
    ],
)

cc_binary(
    name = "reference-pages",
    srcs = ["reference_pages.cc"],
    visibility = ["//docs:__pkg__"],
    deps = [
        ":module_formats",
        "//flags:command_line",
        "//flags:xla_flags",
        "//passes:pipeline",
        "//xla:file",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_binary(
    name = "tensix-calibrate",
    srcs = ["tensix_calibrate.cc"],
    deps = [
        ":arguments",
        "//backends/tensix/calibration",
        "//flags:command_line",
        "//xla:file",
        "//xla:status",
        "@system//:gflags",
    ],
)

cc_library(
    name = "child_process",
    srcs = ["child_process.cc"],
    hdrs = ["child_process.h"],
    deps = [
        "//debugging:test_case",
        "@system//:absl",
    ],
)

cc_binary(
    name = "hlo-fuzz",
    srcs = ["hlo_fuzz.cc"],
    deps = [
        ":arguments",
        ":child_process",
        "//debugging:reducer",
        "//debugging/fuzzing:generator",
        "//debugging/fuzzing:trial",
        "//flags:command_line",
        "//jit",
        "//xla:file",
        "@system//:absl",
        "@system//:gflags",
    ],
)

cc_binary(
    name = "hlo-reduce",
    srcs = [
        "hlo_reduce.cc",
        "user_command.cc",
        "user_command.h",
    ],
    deps = [
        ":arguments",
        ":child_process",
        "//backends:report",
        "//debugging:reducer",
        "//flags:command_line",
        "//hlo:module_reader",
        "//jit",
        "//xla:file",
        "//xla:npz",
        "//xla:shell",
        "@system//:absl",
        "@system//:gflags",
    ],
)

cc_binary(
    name = "hlo-serve",
    srcs = ["hlo_serve.cc"],
    deps = [
        ":arguments",
        "//flags:command_line",
        "//server",
        "//xla:file",
        "//xla:limit_table",
        "//xla:status",
        "@system//:absl",
        "@system//:gflags",
    ],
)

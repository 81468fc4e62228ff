package(default_visibility = ["//:above_all_layers"])

cc_binary(
    name = "hlo-run",
    srcs = [
        "hlo_run.cc",
        "hlo_run_flags.cc",
        "hlo_run_flags.h",
        "hlo_run_summary.cc",
        "hlo_run_summary.h",
    ],
    deps = [
        "//backends:report",
        "//flags:command_line",
        "//hlo:module_reader",
        "//hlo/evaluator/checking:check",
        "//hlo/evaluator/checking:seeded_inputs",
        "//hlo/text",
        "//jit",
        "//passes:pipeline",
        "//xla:file",
        "//xla:host_memory",
        "//xla:npz",
        "//xla:status",
        "@system//:absl",
        "@system//:gflags",
    ],
)

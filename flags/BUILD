package(default_visibility = ["//:flags_and_above"])

cc_library(
    name = "options",
    hdrs = ["options.h"],
)

cc_library(
    name = "xla_flags",
    hdrs = [
        "option_table.h",
        "xla_flags.h",
    ],
    deps = [
        ":options",
        "@system//:absl",
    ],
)

cc_library(
    name = "command_line",
    hdrs = ["command_line.h"],
    deps = [
        ":options",
        "@system//:absl",
        "@system//:gflags",
    ],
)

load("//third_party:rules.bzl", "proto_cc_library", "unit_test")

package(default_visibility = ["//jit:__subpackages__"])

# scripts/pjrt-header puts it there. Without it, the plugin is an empty library.
HEADER = glob(["include/pjrt_c_api.h"])

proto_cc_library(
    name = "messages_proto",
    src = "messages.proto",
)

cc_library(
    name = "pjrt",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["*_test.cc"],
    ) if HEADER else [],
    hdrs = HEADER,
    deps = [
        ":messages_proto",
        "//flags:xla_flags",
        "//hlo:operation_count",
        "//hlo/proto",
        "//hlo/spmd",
        "//jit",
        "//jit/c:handles",
        "//xla:literal_ops",
        "@system//:absl",
    ],
    alwayslink = True,
)

load("//third_party:rules.bzl", "unit_test")

package(default_visibility = ["//:jit_and_above"])

exports_files(["tilewright.h"])

cc_library(
    name = "handles",
    hdrs = ["handles.h"],
    visibility = ["//jit:__subpackages__"],
    deps = ["//jit"],
)

cc_library(
    name = "c_api",
    srcs = [
        "calls.h",
        "client.cc",
        "tilewright.cc",
    ],
    hdrs = ["tilewright.h"],
    deps = [
        ":handles",
        "//backends/views:page",
        "//backends/views:summary",
        "//flags:xla_flags",
        "//jit",
        "@system//:absl",
    ],
    alwayslink = True,
)

# It exports only the C API and the PJRT plugin, so that it can share a process with jaxlib and
# another protobuf.
cc_binary(
    name = "libtilewright.so",
    # The gold linker exports some of libstdc++'s inline functions, whatever the script says.
    features = ["-supports_start_end_lib"],
    linkopts = [
        "-fuse-ld=bfd",
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,-soname,libtilewright.so.0",
        "-Wl,--build-id",
    ] + select({
        "//:sanitized": [],  # The program that loads it brings the sanitizer's runtime.
        "//conditions:default": ["-Wl,-z,defs"],
    }),
    linkshared = True,
    deps = [
        "exports.lds",
        ":c_api",
        "//jit/pjrt",
    ],
)

unit_test(
    name = "c_api_test",
    srcs = ["tilewright_test.cc"],
    deps = [":c_api"],
)

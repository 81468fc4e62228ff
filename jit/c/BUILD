package(default_visibility = ["//:jit_and_above"])

exports_files(["tilewright.h"])

cc_library(
    name = "c_api",
    srcs = ["tilewright.cc"],
    hdrs = ["tilewright.h"],
    deps = [
        "//backends/views:page",
        "//flags:xla_flags",
        "//jit",
        "@system//:absl",
    ],
    alwayslink = True,
)

# It exports only the C API, so that it can share a process with jaxlib and another protobuf.
cc_binary(
    name = "libtilewright.so",
    linkopts = [
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,-soname,libtilewright.so.0",
        "-Wl,--build-id",
        "-Wl,-z,defs",
    ],
    linkshared = True,
    deps = [
        "exports.lds",
        ":c_api",
    ],
)

load("//third_party:rules.bzl", "proto_cc_library", "unit_test")

package(default_visibility = ["//visibility:private"])

exports_files(
    ["tilewright.proto"],
    visibility = ["//visibility:public"],
)

proto_cc_library(
    name = "messages",
    src = "tilewright.proto",
)

genrule(
    name = "stubs",
    srcs = ["tilewright.proto"],
    outs = [
        "tilewright.grpc.pb.cc",
        "tilewright.grpc.pb.h",
    ],
    cmd = "protoc --proto_path=. --grpc_out=$(GENDIR)" +
          " --plugin=protoc-gen-grpc=$$(command -v grpc_cpp_plugin) $<",
)

cc_library(
    name = "grpc_service",
    srcs = ["tilewright.grpc.pb.cc"],
    hdrs = ["tilewright.grpc.pb.h"],
    copts = [
        "-O0",
        "-w",
    ],
    deps = [
        ":messages",
        "@extras//:grpc",
    ],
)

cc_library(
    name = "server",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "server.h",
        ],
    ),
    hdrs = ["server.h"],
    # A request's time goes to the library, and optimizing this layer doubles its build.
    copts = ["-O1"],
    # It has no pkg-config file.
    linkopts = ["-lgrpc++_reflection"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":grpc_service",
        ":messages",
        "//backends:report",
        "//backends/views:page",
        "//flags:options",
        "//jit",
        "//xla",
        "//xla:host_memory",
        "//xla:printable",
        "//xla:parallel",
        "//xla:status",
        "@system//:absl",
        "@extras//:grpc",
        "@system//:re2",
    ],
)

unit_test(
    name = "access_test",
    srcs = ["access_test.cc"],
    deps = [":server"],
)

load("//third_party:rules.bzl", "proto_cc_library", "unit_test")

package(default_visibility = ["//:backends_and_above"])

proto_cc_library(
    name = "description_proto",
    src = "description.proto",
    visibility = ["//tests/fuzz/readers:__pkg__"],
)

# The built-in descriptions, as string literals.
[
    genrule(
        name = chip + "_literal",
        srcs = [chip + ".textproto"],
        outs = [chip + ".inc"],
        cmd = "(printf 'R\"text('; cat $<; echo ')text\"') > $@",
    )
    for chip in [
        "blackhole",
        "wormhole",
    ]
]

cc_library(
    name = "device",
    srcs = [
        "blackhole.inc",
        "costs.cc",
        "description_reader.cc",
        "description_reader.h",
        "device.cc",
        "system.cc",
        "wormhole.inc",
    ],
    hdrs = [
        "costs.h",
        "device.h",
        "system.h",
    ],
    deps = [
        ":description_proto",
        "//backends/tensix/kernel",
        "//xla",
        "//xla:decoding",
        "//xla:file",
        "//xla:status",
        "@system//:absl",
        "@system//:protobuf",
    ],
)

unit_test(
    name = "device_test",
    srcs = ["device_test.cc"],
    data = ["testdata/version1.textproto"],
    deps = [":device"],
)

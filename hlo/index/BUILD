load("//third_party:rules.bzl", "unit_test")

cc_library(
    name = "index",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:hlo_and_above"],
    deps = ["//hlo"],
)

unit_test(
    name = "index_test",
    srcs = glob(["*_test.cc"]),
    deps = [":index"],
)

load("//third_party:rules.bzl", "unit_test")

# From a fusion's body to the loop-nest form. nests.cc lists the steps, and the subfolders hold them:
# from_hlo/ makes a graph, tiling/ and rewrites/ change it, and stages/ turns it into a nest.
cc_library(
    name = "nest",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["**/*_test.cc"],
    ),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:backends_and_above"],
    deps = [
        "//backends/tensix/device",
        "//backends/tensix/kernel",
        "//passes:target",
        "//backends/tensix/vector",
        "//hlo",
        "//hlo/index",
    ],
)

unit_test(
    name = "verifier_test",
    srcs = ["verifier_test.cc"],
    deps = [
        ":nest",
        "//hlo:module_reader",
    ],
)

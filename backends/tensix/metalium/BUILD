# The files that every export holds, as rows of a name and a string literal.
genrule(
    name = "support_literals",
    srcs = glob(["support/*"]),
    outs = ["support.inc"],
    cmd = """for file in $(SRCS); do
        printf '{"%s", R"text(' $$(basename $$file); cat $$file; echo ')text"},'
    done > $@""",
)

# Prints a compiled program as TT-Metalium C++.
cc_library(
    name = "metalium",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "export.h",
            "vector_values.*",
        ],
    ) + ["support.inc"],
    hdrs = ["export.h"],
    copts = ["-O1"],  # It only joins strings.
    visibility = ["//:backends_and_above"],
    deps = [
        ":vector_values",
        "//backends/tensix/listings",
        "//backends/tensix/program",
        "//xla:folder",
    ],
)

cc_library(
    name = "vector_values",
    srcs = ["vector_values.cc"],
    hdrs = ["vector_values.h"],
    visibility = ["//tests/metalium:__pkg__"],
    deps = ["//backends/tensix/kernel"],
)

# They need SFPI, or the tests' stand-in for it.
cc_library(
    name = "support_headers",
    textual_hdrs = glob(["support/*.hpp"]),
    visibility = ["//tests/metalium:__pkg__"],
)

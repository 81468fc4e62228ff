# Ways to show a report. They know nothing but the report.
package(default_visibility = ["//:backends_and_above"])

cc_library(
    name = "summary",
    srcs = [
        "advice.cc",
        "comparison.cc",
        "summary.cc",
        "wording.cc",
    ],
    hdrs = [
        "advice.h",
        "comparison.h",
        "summary.h",
        "wording.h",
    ],
    deps = [
        ":pairing",
        "//backends:report",
        "//xla:host_memory",
        "//xla:shell",
        "@system//:absl",
    ],
)

cc_library(
    name = "pairing",
    srcs = ["pairing.cc"],
    hdrs = ["pairing.h"],
    deps = [
        "//backends:report",
        "//xla:host_memory",
        "@system//:absl",
    ],
)

# Each page with its styles and scripts, as a string literal.
[
    genrule(
        name = page + "_page_literal",
        srcs = glob(["page/*"]),
        outs = [page + "_page.inc"],
        cmd = "python3 $(location page/assemble.py) $(location page/%s.html) > $@" % page,
    )
    for page in [
        "comparison",
        "precision",
        "report",
    ]
]

cc_library(
    name = "page",
    srcs = [
        "comparison_page.inc",
        "page.cc",
        "report_page.inc",
    ],
    hdrs = ["page.h"],
    deps = [
        ":pairing",
        "//backends:report",
        "//xla:printable",
        "//xla:status",
        "@system//:absl",
    ],
)

cc_library(
    name = "precision",
    srcs = [
        "precision.cc",
        "precision_page.inc",
    ],
    hdrs = ["precision.h"],
    deps = [
        ":summary",
        "//backends:precision_search_proto",
        "//xla:status",
        "@system//:absl",
    ],
)

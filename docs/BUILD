exports_files([
    "jax.md",
    "pytorch.md",
    "sweeps.md",
])

sh_binary(
    name = "update",
    srcs = ["//tools:reference_pages.sh"],
    args = ["update"],
    data = ["//tools:reference-pages"],
)

sh_test(
    name = "generated_pages_test",
    size = "small",
    srcs = ["//tools:reference_pages.sh"],
    data = [
        "options.md",
        "passes.md",
        "//tools:reference-pages",
    ],
)

filegroup(
    name = "pages",
    srcs = glob(["*.*"]),
    visibility = ["//:above_all_layers"],
)

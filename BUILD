# A layer's targets are visible to its own group: itself and the layers above it.

package_group(
    name = "above_all_layers",
    packages = [
        "//benchmarks/...",
        "//examples/...",
        "//packaging/...",
        "//python/...",
        "//server/...",
        "//tests/...",
        "//tools/...",
    ],
)

[
    package_group(
        name = layer + "_and_above",
        includes = [above],
        packages = ["//%s/..." % layer],
    )
    for layer, above in [
        ("tuning", ":above_all_layers"),
        ("jit", ":tuning_and_above"),
        ("debugging", ":jit_and_above"),
        ("backends", ":debugging_and_above"),
        ("passes", ":backends_and_above"),
        ("hlo", ":passes_and_above"),
        ("flags", ":hlo_and_above"),
        ("xla", ":flags_and_above"),
    ]
]

exports_files([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "scripts/xla-env",
])

config_setting(
    name = "sanitized",
    define_values = {"sanitized": "true"},
    visibility = ["//visibility:public"],
)

# Each example checks its own results. //packaging:packages_test builds them from the packages too.

filegroup(
    name = "shipped",
    srcs = glob(["*.*"]),
    visibility = ["//examples:__pkg__"],
)

[
    cc_test(
        name = name,
        size = "small",
        srcs = [name + ".cc"],
        copts = [
            "-O0",
            "-U_FORTIFY_SOURCE",
        ],
        deps = ["//jit"],
    )
    for name in [
        "custom_pass",
        "embed",
    ]
]

cc_test(
    name = "embed_c",
    size = "small",
    srcs = ["embed.c"],
    copts = ["-Ijit/c"],
    deps = ["//jit/c:c_api"],
)

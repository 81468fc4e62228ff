filegroup(
    name = "server",
    srcs = [
        "serving.py",
        "//tools:hlo-serve",
    ],
    visibility = ["//benchmarks:__pkg__"],
)

[
    sh_test(
        name = name,
        size = "medium",
        srcs = [name + ".py"],
        data = [
            ":server",
            "//examples:server_client.py",
            "//python:tilewright_package",
        ],
        env = {
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": "python",
        },
        tags = ["no_sanitizer"],
    )
    for name in [
        "program_test",
        "server_test",
        "sweep_test",
    ]
]

[
    sh_test(
        name = name,
        size = "medium",
        srcs = ["with_jax.sh"],
        args = ["tests/python/jax_test.py"],
        data = [
            "jax_test.py",
            ":server",
            "//:scripts/xla-env",
            "//docs:jax.md",
            "//examples:jax_decoder.py",
            "//flags:version.h",
            "//python:make_wheel.py",
            "//python:wheel",
        ],
        env = {
            "PYTHONDONTWRITEBYTECODE": "1",
            "VERSIONS": versions,
        },
        tags = ["no_sanitizer"],
    )
    for name, versions in [
        ("jax_test", ""),
        ("oldest_jax_test", "oldest"),
        ("newest_jax_test", "newest"),
    ]
]

[
    sh_test(
        name = name,
        size = "medium",
        srcs = ["with_jax.sh"],
        args = ["tests/python/" + script],
        data = [
            script,
            "//:README.md",
            "//:scripts/xla-env",
            "//docs:jax.md",
            "//docs:pytorch.md",
            "//docs:sweeps.md",
            "//examples:mlp.hlo",
            "//flags:version.h",
            "//python:make_wheel.py",
            "//python:wheel",
        ],
        env = {
            "NEEDS_PLUGIN": "1" if "plugin" in script else "",
            "PYTHONDONTWRITEBYTECODE": "1",
            "VERSIONS": versions,
        },
        tags = ["no_sanitizer"],
    )
    for name, script, versions in [
        ("plugin_test", "plugin_test.py", ""),
        ("newest_plugin_test", "plugin_test.py", "newest"),
        ("mesh_plugin_test", "mesh_plugin_test.py", ""),
        ("newest_mesh_plugin_test", "mesh_plugin_test.py", "newest"),
        ("stablehlo_test", "stablehlo_test.py", ""),
        ("newest_stablehlo_test", "stablehlo_test.py", "newest"),
        ("torch_test", "torch_test.py", "torch"),
    ]
]

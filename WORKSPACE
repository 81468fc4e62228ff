workspace(name = "tilewright")

load("//third_party:offline_rules.bzl", "offline_rules")
load("//third_party:system_libraries.bzl", "system_libraries")

offline_rules()

# Each key becomes the target @system//:KEY; its value lists pkg-config packages.
system_libraries(
    name = "system",
    packages = {
        "absl": [
            "absl_any_invocable",
            "absl_btree",
            "absl_cleanup",
            "absl_flat_hash_map",
            "absl_flat_hash_set",
            "absl_hash",
            "absl_inlined_vector",
            "absl_node_hash_map",
            "absl_span",
            "absl_status",
            "absl_statusor",
            "absl_str_format",
            "absl_strings",
            "absl_time",
        ],
        "eigen": ["eigen3"],
        "gflags": ["gflags"],
        "highway": ["libhwy"],
        "isl": ["isl"],
        "json": ["nlohmann_json"],
        "protobuf": ["protobuf"],
        "rapidjson": ["RapidJSON"],
        "re2": ["re2"],
        "sodium": ["libsodium"],
        "zip": ["libzip"],
        "zlib": ["zlib"],
    },
)

# hlo-run needs none of these, so Bazel looks for them only when something else is built.
system_libraries(
    name = "extras",
    packages = {
        "benchmark": ["benchmark"],
        "grpc": ["grpc++"],
        "gtest": ["gmock_main"],
    },
)

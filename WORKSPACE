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
        "benchmark": ["benchmark"],
        "gflags": ["gflags"],
        "grpc": ["grpc++"],
        "gtest": ["gmock_main"],
        "highway": ["libhwy"],
        "isl": ["isl"],
        "protobuf": ["protobuf"],
        "re2": ["re2"],
        "sodium": ["libsodium"],
        "zip": ["libzip"],
        "zlib": ["zlib"],
    },
)

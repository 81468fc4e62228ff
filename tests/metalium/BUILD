load("//third_party:rules.bzl", "unit_test")

# These run the Metalium export on a stand-in for a card, and need nothing of the vendor's.

unit_test(
    name = "vector_test",
    srcs = [
        "registers_test.cc",
        "standin/llk_math_eltwise_unary_sfpu.h",
        "standin/sfpi.h",
        "vector_test.cc",
    ],
    copts = ["-Itests/metalium/standin"],
    deps = [
        "//backends/tensix/metalium:support_headers",
        "//backends/tensix/metalium:vector_values",
        "//backends/tensix/sim:arithmetic",
    ],
)

sh_test(
    name = "run_test",
    size = "medium",
    srcs = ["run_test.py"],
    data = glob([
        "*.hlo",
        "standin/*",
    ]) + [
        "//tools:hlo-opt",
        "//tools:hlo-run",
    ],
    env = {
        "HLO_OPT": "$(rootpath //tools:hlo-opt)",
        "HLO_RUN": "$(rootpath //tools:hlo-run)",
    },
)

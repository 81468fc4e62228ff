"""Declares a fuzz target."""

def fuzz_target(name, deps):
    """Makes NAME_fuzzer from NAME_fuzzer.cc, for --config=fuzz, and NAME_test for any compiler.

    The test replays the files in corpus/NAME: the seeds, and each case that fuzzing has found.

    Args:
      name: the reader.
      deps: what its source needs.
    """
    native.cc_library(
        name = name,
        testonly = True,
        srcs = [name + "_fuzzer.cc"],
        deps = deps + [":checks"],
        alwayslink = True,
    )
    native.cc_binary(
        name = name + "_fuzzer",
        testonly = True,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [name],
    )
    corpus = "corpus/" + name
    native.cc_test(
        name = name + "_test",
        size = "small",
        args = [native.package_name() + "/" + corpus],
        data = native.glob([corpus + "/*"]),
        deps = [name, ":replay"],
    )

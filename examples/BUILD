exports_files(glob([
    "*.hlo",
    "*.py",
]))

filegroup(
    name = "shipped",
    srcs = glob(["*.*"]) + ["//examples/embedding:shipped"],
    visibility = ["//packaging:__pkg__"],
)

package(default_visibility = ["//:hlo_and_above"])

cc_library(
    name = "text",
    hdrs = glob(["*.h"]),
    deps = ["//hlo"],
)

package(default_visibility = ["//:above_all_layers"])

exports_files(["make_wheel.py"])

genrule(
    name = "messages",
    srcs = ["//server:tilewright.proto"],
    outs = ["tilewright/_service_pb2.py"],
    cmd = "protoc --proto_path=. --python_out=$(RULEDIR) $<" +
          " && mv $(RULEDIR)/server/tilewright_pb2.py $@",
)

genrule(
    name = "library",
    srcs = ["//jit/c:libtilewright.so"],
    outs = ["tilewright/lib/libtilewright.so"],
    cmd = "cp $< $@",
)

# In a target's runfiles, this can be imported with `python` on the path.
filegroup(
    name = "tilewright_package",
    srcs = glob(["tilewright/**/*.py"]) + [
        "tilewright/py.typed",
        ":library",
        ":messages",
    ],
)

# pip wants a name with the version and the platform, which build_backend.py gives it.
genrule(
    name = "wheel",
    srcs = [
        ":tilewright_package",
        "//:LICENSE",
        "//flags:version.h",
    ],
    outs = ["tilewright.whl"],
    cmd = "python3 -B $(location make_wheel.py) $@ $(locations :tilewright_package)",
    tools = ["make_wheel.py"],
)

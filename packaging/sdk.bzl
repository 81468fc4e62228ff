"""Rules that make an installable C++ library of the project's many small ones."""

def _static_library_impl(ctx):
    objects = []
    options = []
    merged = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    for linker_input in merged.linking_context.linker_inputs.to_list():
        options += [flag for flag in linker_input.user_link_flags if flag.startswith("-l")]
        for library in linker_input.libraries:
            objects += library.pic_objects or []
    arguments = ctx.actions.args().add("qcsD").add(ctx.outputs.archive).add_all(objects)
    ctx.actions.run(
        executable = "ar",
        arguments = [arguments],
        inputs = objects,
        outputs = [ctx.outputs.archive],
        use_default_shell_env = True,
    )
    ctx.actions.write(ctx.outputs.link_options, " ".join(depset(options).to_list()))

static_library = rule(
    _static_library_impl,
    doc = "One archive of `deps` and all that they use, and the system libraries that it needs.",
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "archive": attr.output(),
        "link_options": attr.output(),
    },
)

def _headers_impl(ctx):
    headers = [dep[CcInfo].compilation_context.headers for dep in ctx.attr.deps]
    return [DefaultInfo(files = depset(transitive = headers))]

headers = rule(
    _headers_impl,
    doc = "Every header that `deps` may include.",
    attrs = {"deps": attr.label_list(providers = [CcInfo])},
)

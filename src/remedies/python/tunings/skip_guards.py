def keep_guards(guards):
    kept = torch.compiler.skip_guard_on_all_nn_modules_unsafe(guards)
    return [kept[i] or guard.name.endswith(".training") for i, guard in enumerate(guards)]


def compile_with_fewer_guards(model=None, *, compile=torch.compile, **arguments):
    options = {**(arguments.pop("options", None) or {}), "guard_filter_fn": keep_guards}
    if mode := arguments.pop("mode", None):  # PyTorch takes a mode or options, and not both.
        options.update(torch._inductor.list_mode_options(mode))
    return compile(model, options=options, **arguments)


torch.compile = compile_with_fewer_guards

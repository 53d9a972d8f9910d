import functools


def compile_for_cuda_graphs(model=None, *, compile=torch.compile, **options):
    compiled = compile(model, **options)
    if model is None or options.get("backend") not in (None, "inductor"):
        return compiled
    owner = getattr(model, "__self__", model)
    begins_step = getattr(owner, "__name__", type(owner).__name__) in {FIRST}
    is_module = isinstance(compiled, torch.nn.Module)
    run_compiled = compiled.forward if is_module else compiled

    @functools.wraps(run_compiled)
    def call(*args, **kwargs):
        if begins_step:
            torch.compiler.cudagraph_mark_step_begin()
        outputs = run_compiled(*args, **kwargs)
        return torch.utils._pytree.tree_map_only(torch.Tensor, torch.clone, outputs)

    if not is_module:
        return call
    compiled.forward = call
    return compiled


torch.compile = compile_for_cuda_graphs

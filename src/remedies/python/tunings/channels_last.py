def compile_channels_last(model=None, *, compile=torch.compile, **options):
    root = getattr(model, "__self__", model)
    for layer in root.modules() if isinstance(root, torch.nn.Module) else ():
        if isinstance(layer, torch.nn.Conv2d):
            layer.to(memory_format=torch.channels_last)
    return compile(model, **options)


torch.compile = compile_channels_last

torch.compiler.set_stance("force_eager")

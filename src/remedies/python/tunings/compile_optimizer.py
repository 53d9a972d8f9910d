def step_SUFFIX(self, *args, **kwargs):
    rates = [group.get("lr") for group in self.param_groups]
    for group in self.param_groups:
        if isinstance(group.get("lr"), float):  # As a number, each new rate would recompile.
            group["lr"] = torch.tensor(group["lr"], dtype=torch.float64)
    try:
        return compiled_step_SUFFIX(self, *args, **kwargs)
    finally:
        for group, rate in zip(self.param_groups, rates):  # noqa: B905
            if isinstance(rate, float):
                group["lr"] = rate


compiled_step_SUFFIX = torch.compile(CLASS.step)
CLASS.step = step_SUFFIX

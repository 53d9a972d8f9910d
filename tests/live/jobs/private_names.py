"""A job in which everything that a user chooses holds the marker "zq7"."""

import sys

import torch


@torch.library.custom_op("zq7_library::zq7_operator", mutates_args=())
def zq7_operator(zq7_input: torch.Tensor) -> torch.Tensor:
    return zq7_input + 1


class Zq7Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.zq7_layer = torch.nn.Linear(4, 4)

    def forward(self, zq7_batch, zq7_mode):
        zq7_hidden = self.zq7_layer(zq7_batch["zq7 key"])  # zq7 comment
        if zq7_mode == "zq7 first value":
            zq7_hidden = zq7_hidden * 2
        print("zq7 message", file=sys.stderr)
        return zq7_hidden.sum()


def zq7_hook(zq7_module, zq7_arguments, zq7_output):
    return zq7_output + 1


def zq7_backend(graph, inputs):
    return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)


def zq7_broken_backend(graph, inputs):
    raise RuntimeError("zq7 failure")


def zq7_train():
    model = Zq7Model()
    model.register_forward_hook(zq7_hook)
    compiled = torch.compile(model, backend=zq7_backend)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for step in range(10):
        mode = "zq7 second value" if step else "zq7 first value"
        with torch.profiler.record_function("zq7 region"):
            compiled({"zq7 key": zq7_operator(torch.ones(2, 4))}, mode).backward()
        optimizer.step()
    torch.compile(lambda zq7_value: zq7_value + 1, backend=zq7_broken_backend)(torch.ones(1))


zq7_train()

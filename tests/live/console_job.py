"""Makes PyTorch print each kind of message, and dies of the last. Comments mark two lines."""

import torch


def reads_scalar(x):
    return x * x.sum().item()  # break


def takes_tag(x, tag):
    return x + len(tag)


def meets_broken_backend(x):
    return x + 1


def broken_backend(graph, inputs):
    raise RuntimeError("this backend is broken")


def wrong_shapes(x):
    return x @ torch.ones(5, 5)  # fatal


x = torch.ones(4, dtype=torch.int64)
torch.compile(reads_scalar, backend="eager")(x)
torch._dynamo.config.cache_size_limit = 2
compiled = torch.compile(takes_tag, backend="eager")
for tag in "abcd":
    compiled(x, tag)
with torch._dynamo.config.patch(suppress_errors=True):
    torch.compile(meets_broken_backend, backend=broken_backend)(x)
torch.compile(wrong_shapes, backend="eager", fullgraph=True)(x)

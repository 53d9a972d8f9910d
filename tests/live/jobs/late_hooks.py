"""Adds hooks after compiling, and prints which of them ran."""

import torch
from torch import nn

ran = []


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(4)

    def forward(self, x):
        return self.norm(x) + x


def on_submodule(module, inputs, output):
    ran.append("on_submodule")


def on_compiled_module(module, inputs, output):
    ran.append("on_compiled_module")


def on_layer_that_shares_graphs(module, inputs):
    ran.append("on_layer_that_shares_graphs")


def before_compiling(module, inputs, output):
    return output * 2


def for_eager_use_only(module, inputs, output):
    ran.append("for_eager_use_only")


class Hooked(Block):
    def forward(self, x):
        return self.norm(x) * x


blocks = [Block(), Block(), Hooked()]
blocks[2].norm.register_forward_hook(before_compiling)
compiled = nn.Sequential(*(torch.compile(block, backend="eager") for block in blocks))
x = torch.randn(2, 4, requires_grad=True)

compiled(x)
blocks[0].norm.register_forward_hook(on_submodule)
blocks[0].register_forward_hook(on_compiled_module)
blocks[1].norm.register_forward_pre_hook(on_layer_that_shares_graphs)
compiled(x)
blocks[2].norm.register_forward_pre_hook(lambda *_: for_eager_use_only(None, None, None))
blocks[2](x)
print("ran:", *ran)

"""A training step whose parts take known times, far apart so that noise cannot mix them up."""

import argparse
import copy
import time

import torch
from torch import nn
from torch._dynamo.utils import counters

parser = argparse.ArgumentParser()
parser.add_argument("--own-profile", metavar="FILE", help="profile steps 8 to 11")
args = parser.parse_args()


def pause(milliseconds):
    time.sleep(milliseconds / 1000)


@torch.library.custom_op("known::slow", mutates_args=())
def slow(x: torch.Tensor, milliseconds: int) -> torch.Tensor:
    pause(milliseconds)
    return x.clone()


slow.register_fake(lambda x, milliseconds: torch.empty_like(x))
slow.register_autograd(lambda _, gradient: (slow(gradient, 40), None))


@torch.compiler.disable
def log_slowly(x):
    pause(20)
    return x + 1


@torch.compiler.disable
def slow_hook(module, inputs):
    pause(5)


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(4, 4)
        self.second = nn.Linear(4, 4)

    def forward(self, x):
        x = log_slowly(self.first(x))
        return slow(self.second(x), 10).sum()


class SlowSGD(torch.optim.SGD):
    def step(self):
        pause(15)
        super().step()


torch.manual_seed(0)
model = Model()
model.register_forward_pre_hook(lambda module, inputs: slow_hook(module, inputs))
compiled = torch.compile(model, backend="aot_eager")
optimizer = SlowSGD(model.parameters(), lr=0.01)
profiler = torch.profiler.profile()

for step in range(16):
    if args.own_profile and step == 8:
        profiler.start()
    if args.own_profile and step == 12:
        profiler.stop()
        profiler.export_chrome_trace(args.own_profile)
    loss = compiled(torch.randn(2, 4))
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item():.8f}")
    if step == 5:
        hooks = copy.deepcopy(model)._forward_pre_hooks.values()
        print("a copy's hooks are", *(type(hook).__name__ for hook in hooks))
print(counters["frames"]["total"], "frames")

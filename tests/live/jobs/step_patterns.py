"""Records each way of running five steps into a folder of its name, below argv[1]."""

import sys
import threading
import time
from pathlib import Path

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from compilescope._recorder import start, step

STEPS = 5
PAUSE = 0.03  # Once a step, so that a step's time shows whether it is a whole one.
PATTERNS = []


def pattern(function):
    PATTERNS.append(function)


def fast(target):
    return torch.compile(target, backend="eager")


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        return self.linear(x).tanh()


def stack():
    return nn.Sequential(Layer(), Layer(), Layer())


def sgd(*parameters):
    return torch.optim.SGD(parameters, lr=0.1)


def batches(count=1):
    for _ in range(STEPS):
        time.sleep(PAUSE)
        yield torch.randn(count, 2, 4)


def train(forward, *updates, accumulate=1):
    for batch in batches(accumulate):
        for x in batch:
            forward(x).sum().backward()
        for update in updates:
            update()


def step_in_backward(model):
    for parameter in model.parameters():
        optimizer = sgd(parameter)
        parameter.register_post_accumulate_grad_hook(lambda _, own=optimizer: own.step())
    return model


@pattern
def optimizer_per_parameter():
    train(fast(step_in_backward(stack())))


@pattern
def optimizer_per_parameter_uncompiled_model():
    fast(lambda x: x + 1)(torch.ones(1))
    train(step_in_backward(stack()))


@pattern
def optimizer_per_parameter_with_checkpointing():
    layers = [fast(layer) for layer in step_in_backward(stack())]

    def forward(x):
        x.requires_grad_()
        for layer in layers:
            x = checkpoint(layer, x, use_reentrant=True)
        return x

    train(forward)


@pattern
def two_optimizers():
    model = stack()
    train(fast(model), sgd(*model[0].parameters()).step, sgd(*model[1:].parameters()).step)


@pattern
def two_compiled_optimizers():
    model = stack()
    first, second = sgd(*model[0].parameters()), sgd(*model[1:].parameters())
    train(fast(model), fast(lambda: first.step()), fast(lambda: second.step()), accumulate=3)


@pattern
def long_accumulation():
    model = stack()
    train(fast(model), sgd(*model.parameters()).step, accumulate=40)


@pattern
def closure():
    model = stack()
    compiled, optimizer = fast(model), torch.optim.LBFGS(model.parameters(), max_iter=3)
    for (x,) in batches():

        def evaluate(x=x):
            (loss := compiled(x).square().sum()).backward()
            return loss

        optimizer.step(evaluate)


@pattern
def whole_step_compiled():
    model = stack()
    optimizer = sgd(*model.parameters())

    @fast
    def train_step(x):
        model(x).sum().backward()
        optimizer.step()

    for (x,) in batches():
        train_step(x)


@torch.no_grad()
def infer(forward):
    for (x,) in batches():
        forward(x)


@pattern
def inference():
    infer(fast(stack()))


@pattern
def inference_layer_by_layer():
    infer(nn.Sequential(*map(fast, stack())))


@pattern
def inference_layer_by_layer_in_a_plain_loop():
    layers = list(map(fast, stack()))
    infer(lambda x: [x := layer(x) for layer in layers])


@pattern
def inference_sharing_one_compiled_function():
    class Sharing(nn.Module):
        activate = staticmethod(fast(lambda x: x.tanh()))

        def forward(self, x):
            return self.activate(self.activate(x))

    infer(nn.Sequential(Sharing(), Sharing()))


@pattern
def inference_on_a_thread():
    thread = threading.Thread(target=infer, args=[fast(stack())])
    thread.start()
    thread.join()


@pattern
def marks_overrule_the_optimizer():
    model = stack()
    compiled, optimizer = fast(model), sgd(*model.parameters())
    for batch in batches(3):
        for x in batch:
            compiled(x).sum().backward()
            optimizer.step()
        step()


early = fast(stack())


@pattern
def compiled_before_the_recording():
    infer(early)


for run in PATTERNS:
    torch._dynamo.reset()
    recorder = start(Path(sys.argv[1]) / run.__name__)
    run()
    recorder.stop()

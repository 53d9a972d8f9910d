"""Jobs on a device that finishes its work later than the host launches it, as a GPU does.

The device is plugged in as PyTorch's custom backend, and its "kernels" only take time. Like CUDA,
it refuses to be asked anything during a capture.

    queued_device.py FOLDER    records each case into a folder of its own
    queued_device.py           replays a captured training step without end
"""

import contextlib
import json
import os
import sys
import time
import types
from pathlib import Path

import torch

KERNEL_SECONDS = 0.04


class Queue:
    done_at = 0.0
    captured = None
    waits = 0
    is_open = False

    def launch(self, seconds):
        self.is_open = True
        if self.captured is not None:
            self.captured.append(seconds)
        else:
            self.done_at = max(self.done_at, time.perf_counter()) + seconds

    def check(self):
        if not self.is_open or self.captured is not None:
            os._exit(3)

    def drain(self):
        self.check()
        time.sleep(max(0, self.done_at - time.perf_counter()))

    def synchronize(self):
        self.waits += 1
        self.drain()


queue = Queue()


class Event:
    def __init__(self, enable_timing):
        self.time = None

    def record(self):
        queue.check()
        self.time = max(queue.done_at, time.perf_counter())

    def query(self):
        queue.check()
        return time.perf_counter() >= self.time

    def elapsed_time(self, later):
        assert self.query()
        assert later.query()
        return (later.time - self.time) * 1000


class Graph:
    def capture_begin(self):
        queue.captured = self.kernels = []

    def capture_end(self):
        queue.captured = None

    def replay(self):
        queue.launch(sum(self.kernels))


device = types.ModuleType("torch.privateuseone")
vars(device).update(
    is_available=lambda: False,
    is_initialized=lambda: queue.is_open,
    current_device=lambda: 0,
    device=lambda index: contextlib.nullcontext(),
    current_stream=lambda index: queue,
    Event=Event,
    PRIVATEUSEONEGraph=Graph,
)
torch._register_device_module("privateuseone", device)


def training_step(kernel_seconds=KERNEL_SECONDS):
    model = torch.nn.Linear(2, 2)
    compiled = torch.compile(model, backend="eager")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    def step():
        loss = compiled(torch.ones(2)).sum()
        queue.launch(kernel_seconds)
        loss.backward()
        optimizer.step()

    return step


def never_waits():
    step = training_step()
    for _ in range(12):
        step()


def reads_its_loss():
    step = training_step()
    for _ in range(12):
        step()
        queue.drain()


def slow_host():
    step = training_step(kernel_seconds=0.001)
    for _ in range(12):
        time.sleep(0.02)
        step()


def inference():
    compiled = torch.compile(lambda x: x + 1, backend="eager")
    for _ in range(12):
        compiled(torch.ones(2))
        queue.launch(KERNEL_SECONDS)


def serving():
    def launching(graph, inputs):
        return lambda *args: queue.launch(KERNEL_SECONDS) or graph(*args)

    compiled = torch.compile(lambda x: x + 3, backend=launching)

    def generate():
        compiled(torch.ones(2))
        queue.drain()

    for _ in range(8):
        generate()
        time.sleep(0.01)


def unused_device():
    compiled = torch.compile(lambda x: x + 2, backend="eager")
    for _ in range(6):
        compiled(torch.ones(2))


def own_graph(replays=10):
    step, graph = training_step(), Graph()
    for _ in range(3):
        step()
    graph.capture_begin()
    step()
    graph.capture_end()
    for _ in range(replays):
        graph.replay()
        queue.drain()


def record_cases(folder):
    from compilescope._recorder import start

    waits = {}
    for case in (
        unused_device,
        never_waits,
        reads_its_loss,
        slow_host,
        inference,
        own_graph,
        serving,
    ):
        for is_trial in (False, True):
            name = f"{case.__name__}-{'trial' if is_trial else 'plain'}"
            os.environ["COMPILESCOPE_TRIAL"] = str(int(is_trial))
            queue.waits = queue.done_at = 0
            torch._dynamo.reset()
            recorder = start(folder / name)
            case()
            recorder.stop()
            waits[name] = queue.waits
    print(json.dumps(waits))


if __name__ == "__main__":
    record_cases(Path(sys.argv[1])) if sys.argv[1:] else own_graph(replays=1000)

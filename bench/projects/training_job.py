"""Train a small network in one of the ways that real jobs do. ddp and fsdp2 need torchrun."""

import argparse

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

WIDTH = 8


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.linear = nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        return x + self.linear(self.norm(x)).relu()


class Network(nn.Module):
    def __init__(self, checkpointed=False):
        super().__init__()
        self.checkpointed = checkpointed
        self.blocks = nn.ModuleList(Block() for _ in range(3))

    def forward(self, x):
        for block in self.blocks:
            x = checkpoint(block, x, use_reentrant=False) if self.checkpointed else block(x)
        return x.square().mean()


def batches(workers=0):
    """Six batches of four, and a short one."""
    return DataLoader(torch.randn(27, WIDTH), batch_size=4, num_workers=workers)


def train(model, workers=0):
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(2):
        for x in batches(workers):
            model(x).backward()
            optimizer.step()
            optimizer.zero_grad()


def checkpointing(backend):
    train(torch.compile(Network(checkpointed=True), backend=backend), workers=2)


def compiled_optimizer(backend):
    model = Network()
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    step = torch.compile(optimizer.step, backend=backend)
    for x in batches():
        model(x).backward()
        step()
        schedule.step()
        optimizer.zero_grad()


def compiled_autograd(backend):
    torch._dynamo.config.compiled_autograd = True
    model = Network()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    @torch.compile(backend=backend)
    def forward_and_backward(x):
        model(x).backward()

    for x in [*batches(), *batches()]:
        forward_and_backward(x)
        optimizer.step()
        optimizer.zero_grad()


def ddp(backend):
    dist.init_process_group("gloo")
    train(torch.compile(nn.parallel.DistributedDataParallel(Network()), backend=backend))
    dist.destroy_process_group()


def fsdp2(backend):
    from torch.distributed.fsdp import fully_shard

    dist.init_process_group("gloo")
    model = Network()
    for block in model.blocks:
        block.compile(backend=backend)
        fully_shard(block)
    train(fully_shard(model))
    dist.destroy_process_group()


def lightning(backend):
    from lightning import LightningModule, Trainer

    class Task(LightningModule):
        def __init__(self):
            super().__init__()
            self.network = torch.compile(Network(), backend=backend)

        def training_step(self, batch):
            loss = self.network(batch)
            self.log("loss", loss)
            return loss

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())

    trainer = Trainer(max_epochs=2, logger=False, enable_checkpointing=False, accelerator="cpu")
    trainer.fit(Task(), batches())


def main():
    ways = (checkpointing, compiled_optimizer, compiled_autograd, ddp, fsdp2, lightning)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=[way.__name__ for way in ways])
    parser.add_argument("--backend", default="aot_eager")
    args = parser.parse_args()
    torch.manual_seed(0)
    next(way for way in ways if way.__name__ == args.way)(args.backend)


if __name__ == "__main__":
    main()

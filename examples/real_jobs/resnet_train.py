"""Train a ResNet of timm with SGD: ResNet-50, or ResNet-18 with one block in each stage."""

import argparse
from types import SimpleNamespace

import timm
import torch
import torch.nn.functional as F

SIZES = {
    "full": SimpleNamespace(model="resnet50", layers=(3, 4, 6, 3), batch=128, pixels=224),
    "small": SimpleNamespace(model="resnet18", layers=(1, 1, 1, 1), batch=4, pixels=112),
}
CLASSES = 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    model = timm.create_model(size.model, layers=size.layers, num_classes=CLASSES).to(device)
    model = torch.compile(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=1e-4)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.steps)

    for step in range(args.steps):
        images = torch.randn(size.batch, 3, size.pixels, size.pixels, device=device)
        labels = torch.randint(CLASSES, (size.batch,), device=device)
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            loss = F.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        scheduler.step()
        if step % 10 == 0:
            print(f"step {step} loss {loss.item():.6f}")


if __name__ == "__main__":
    main()

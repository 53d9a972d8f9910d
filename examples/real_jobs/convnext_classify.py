"""Classify images with timm's ConvNeXt tiny, or with one block in each of its stages."""

import argparse
from types import SimpleNamespace

import timm
import torch

SIZES = {
    "full": SimpleNamespace(depths=(3, 3, 9, 3), batch=32),
    "small": SimpleNamespace(depths=(1, 1, 1, 1), batch=2),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    # Untrained, the usual layer scale of 1e-6 would hide what the blocks compute.
    model = timm.create_model("convnext_tiny", depths=size.depths, ls_init_value=0.1)
    model = torch.compile(model.to(device).eval())

    with torch.inference_mode():
        for step in range(args.steps):
            images = torch.randn(size.batch, 3, 224, 224, device=device)
            with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
                logits = model(images)
            confidence, classes = logits.float().softmax(-1).topk(5)
            print(f"step {step} class {classes[0, 0].item()} at {confidence[0, 0].item():.6f}")


if __name__ == "__main__":
    main()

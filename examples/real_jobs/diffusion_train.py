"""Train a U-Net of diffusers to predict noise, as in DDPM, and keep an average of its weights."""

import argparse
from types import SimpleNamespace

import torch
import torch.nn.functional as F
from diffusers import DDPMScheduler, UNet2DModel
from diffusers.training_utils import EMAModel

SIZES = {
    "full": SimpleNamespace(channels=(128, 128, 256, 256, 512), layers=2, batch=32, pixels=64),
    "small": SimpleNamespace(channels=(128,), layers=1, batch=2, pixels=16),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    model = UNet2DModel(
        sample_size=size.pixels,
        block_out_channels=size.channels,
        layers_per_block=size.layers,
        down_block_types=["DownBlock2D"] * len(size.channels),
        up_block_types=["UpBlock2D"] * len(size.channels),
        attention_head_dim=64,
    ).to(device)
    average = EMAModel(model.parameters())
    noising = DDPMScheduler(num_train_timesteps=1000)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    model = torch.compile(model)

    for step in range(args.steps):
        images = torch.rand(size.batch, 3, size.pixels, size.pixels, device=device) * 2 - 1
        noise = torch.randn_like(images)
        times = torch.randint(noising.config.num_train_timesteps, (size.batch,), device=device)
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            prediction = model(noising.add_noise(images, noise, times), times).sample
        loss = F.mse_loss(prediction.float(), noise)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        average.step(model.parameters())
        print(f"step {step} loss {loss.item():.6f}")


if __name__ == "__main__":
    main()

"""Fine-tune a vision transformer on 224-pixel images: ViT base, or one layer of ViT small."""

import argparse
from types import SimpleNamespace

import torch
from transformers import ViTConfig, ViTForImageClassification

SIZES = {
    "full": SimpleNamespace(layers=12, width=768, batch=64),
    "small": SimpleNamespace(layers=1, width=384, batch=2),
}
CLASSES = 100


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    config = ViTConfig(
        num_hidden_layers=size.layers,
        hidden_size=size.width,
        intermediate_size=4 * size.width,
        num_attention_heads=size.width // 64,
        num_labels=CLASSES,
    )
    model = torch.compile(ViTForImageClassification(config).to(device))
    criterion = torch.nn.CrossEntropyLoss(label_smoothing=0.1)
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, weight_decay=0.05)

    for step in range(args.steps):
        images = torch.randn(size.batch, 3, 224, 224, device=device)
        labels = torch.randint(CLASSES, (size.batch,), device=device)
        optimizer.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            logits = model(pixel_values=images).logits
            loss = criterion(logits, labels)
        loss.backward()
        optimizer.step()
        accuracy = (logits.argmax(-1) == labels).float().mean().item()
        print(f"step {step} accuracy {accuracy:.2f} loss {loss.item():.6f}")


if __name__ == "__main__":
    main()

"""Fine-tune T5 to summarize: T5 base, or one layer on each side of T5 small."""

import argparse
from types import SimpleNamespace

import torch
from transformers import T5Config, T5ForConditionalGeneration

SIZES = {
    "full": SimpleNamespace(layers=12, width=768, vocabulary=32128, batch=8, text=512, summary=128),
    "small": SimpleNamespace(layers=1, width=512, vocabulary=1024, batch=2, text=80, summary=16),
}


def make_batch(size):
    mask = torch.arange(size.text) < torch.randint(size.text // 2, size.text, (size.batch, 1))
    return {
        "input_ids": torch.randint(2, size.vocabulary, mask.shape) * mask,
        "attention_mask": mask.long(),
        "labels": torch.randint(2, size.vocabulary, (size.batch, size.summary)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    config = T5Config(
        num_layers=size.layers,
        d_model=size.width,
        d_ff=4 * size.width,
        num_heads=size.width // 64,
        vocab_size=size.vocabulary,
        decoder_start_token_id=0,
        use_cache=False,
    )
    model = torch.compile(T5ForConditionalGeneration(config).to(device))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)

    total = 0.0
    for step in range(args.steps):
        batch = {name: tensor.to(device) for name, tensor in make_batch(size).items()}
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        total += loss.item()
        if step % 10 == 0:
            print(f"step {step} mean loss {total / (step + 1):.6f}")


if __name__ == "__main__":
    main()

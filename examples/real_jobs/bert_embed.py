"""Embed sentences with BERT base. A batch is padded to the next multiple of 32 tokens."""

import argparse
from types import SimpleNamespace

import torch
import torch.nn.functional as F
from transformers import BertConfig, BertModel

SIZES = {
    "full": SimpleNamespace(layers=12, vocabulary=30522, batch=32),
    "small": SimpleNamespace(layers=2, vocabulary=2048, batch=2),
}
PADDED_LENGTHS = (96, 64, 96, 128)


def mean_pooled(hidden, mask):
    weights = mask.unsqueeze(-1).float()
    return F.normalize((hidden * weights).sum(1) / weights.sum(1), dim=-1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    config = BertConfig(num_hidden_layers=size.layers, vocab_size=size.vocabulary)
    model = torch.compile(BertModel(config, add_pooling_layer=False).to(device).eval())
    query = F.normalize(torch.randn(config.hidden_size), dim=0)

    for step in range(args.steps):
        length = PADDED_LENGTHS[step % len(PADDED_LENGTHS)]
        mask = (torch.arange(length) < torch.randint(8, length, (size.batch, 1))).long().to(device)
        tokens = torch.randint(1, size.vocabulary, mask.shape, device=device) * mask
        with (
            torch.no_grad(),
            torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"),
        ):
            hidden = model(input_ids=tokens, attention_mask=mask).last_hidden_state
            embeddings = mean_pooled(hidden, mask).cpu()
        if step % 10 == 0:
            print(f"step {step} best match {(embeddings @ query).max().item():.6f}")


if __name__ == "__main__":
    main()

"""Train a small GPT-2 of transformers on batches of varying length. Nothing is downloaded."""

import argparse

import torch
from transformers import GPT2Config, GPT2LMHeadModel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--backend", default="inductor")
args = parser.parse_args()

torch.manual_seed(0)
config = GPT2Config(
    n_layer=2, n_head=2, n_embd=64, vocab_size=256, bos_token_id=0, eos_token_id=0, use_cache=False
)
model = torch.compile(GPT2LMHeadModel(config), backend=args.backend)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

for step, length in enumerate([32, 48, 24, 40] * 3):
    tokens = torch.randint(256, (4, length))
    loss = model(tokens, labels=tokens).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    print(f"step {step} loss {loss.item():.4f}")

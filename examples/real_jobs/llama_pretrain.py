"""Pretrain a Llama on packed sequences: TinyLlama 1.1B, or one layer of SmolLM 135M."""

import argparse
from types import SimpleNamespace

import torch
from transformers import LlamaConfig, LlamaForCausalLM, get_cosine_schedule_with_warmup

SIZES = {
    "full": SimpleNamespace(
        layers=22, width=2048, mlp=5632, heads=32, kv_heads=4, vocabulary=32000, tokens=(4, 1024)
    ),
    "small": SimpleNamespace(
        layers=1, width=576, mlp=1536, heads=9, kv_heads=3, vocabulary=1024, tokens=(1, 256)
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    config = LlamaConfig(
        num_hidden_layers=size.layers,
        hidden_size=size.width,
        intermediate_size=size.mlp,
        num_attention_heads=size.heads,
        num_key_value_heads=size.kv_heads,
        vocab_size=size.vocabulary,
        use_cache=False,
    )
    model = torch.compile(LlamaForCausalLM(config).to(device))
    optimizer = torch.optim.AdamW(model.parameters(), lr=4e-4, betas=(0.9, 0.95), weight_decay=0.1)
    scheduler = get_cosine_schedule_with_warmup(optimizer, args.steps // 10, args.steps)

    for step in range(args.steps):
        tokens = torch.randint(size.vocabulary, size.tokens).to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            loss = model(input_ids=tokens, labels=tokens).loss
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        if step % 10 == 0:
            print(f"step {step} gradient {norm.item():.4f} loss {loss.item():.6f}")


if __name__ == "__main__":
    main()

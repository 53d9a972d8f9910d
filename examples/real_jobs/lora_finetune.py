"""Fine-tune Qwen2 0.5B, or one layer of it, with peft's LoRA. The prompts have no loss."""

import argparse
from types import SimpleNamespace

import torch
from peft import LoraConfig, get_peft_model
from transformers import Qwen2Config, Qwen2ForCausalLM

SIZES = {
    "full": SimpleNamespace(layers=24, vocabulary=151936, batch=4, length=512),
    "small": SimpleNamespace(layers=1, vocabulary=2048, batch=1, length=96),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    config = Qwen2Config(
        num_hidden_layers=size.layers,
        hidden_size=896,
        intermediate_size=4864,
        num_attention_heads=14,
        num_key_value_heads=2,
        vocab_size=size.vocabulary,
        tie_word_embeddings=True,
        use_cache=False,
    )
    lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    model = torch.compile(get_peft_model(Qwen2ForCausalLM(config), lora).to(device))
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=2e-4)

    for step in range(args.steps):
        tokens = torch.randint(size.vocabulary, (size.batch, size.length)).to(device)
        labels = tokens.clone()
        labels[:, : size.length // 4] = -100
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            loss = model(input_ids=tokens, labels=labels).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"step {step} loss {loss.item():.6f}")


if __name__ == "__main__":
    main()

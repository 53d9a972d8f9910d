"""Train a tiny transformers model on batches of varying length, or generate with it."""

import argparse

import torch
import transformers

SIZES = {
    "vocab_size": 128,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
MODELS = {
    "llama": ("LlamaForCausalLM", {"num_key_value_heads": 2}),
    "qwen2": ("Qwen2ForCausalLM", {"num_key_value_heads": 2}),
    "gpt2": ("GPT2LMHeadModel", {"bos_token_id": 0, "eos_token_id": 0}),
    "opt": ("OPTForCausalLM", {"ffn_dim": 64, "word_embed_proj_dim": 32}),
    "bert": ("BertForMaskedLM", {}),
}
LENGTHS = (12, 20, 9, 17, 24, 14, 11, 19)


def train(model: torch.nn.Module, backend: str) -> None:
    compiled = torch.compile(model, backend=backend)
    optimizer = torch.optim.AdamW(model.parameters())
    for length in LENGTHS:
        tokens = torch.randint(3, 128, (2, length))
        compiled(input_ids=tokens, labels=tokens.clone()).loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def generate(model: torch.nn.Module, backend: str) -> None:
    model.eval()
    model.forward = torch.compile(model.forward, backend=backend)
    for length in LENGTHS[:2]:
        prompt = torch.randint(3, 128, (1, length))
        model.generate(prompt, min_new_tokens=8, max_new_tokens=8, pad_token_id=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("task", choices=("train", "generate"))
    parser.add_argument("--backend", default="eager")
    args = parser.parse_args()

    name, options = MODELS[args.model]
    model_class = getattr(transformers, name)
    model = model_class(model_class.config_class(**SIZES, **options))
    (train if args.task == "train" else generate)(model, args.backend)


if __name__ == "__main__":
    main()

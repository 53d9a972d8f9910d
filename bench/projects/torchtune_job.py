"""Fine-tune torchtune's decoder with LoRA, compiled layer by layer as its recipes do."""

import argparse

import torch
from torchtune.models.llama3 import lora_llama3
from torchtune.modules import TransformerSelfAttentionLayer
from torchtune.modules.attention_utils import create_block_causal_mask
from torchtune.modules.peft import get_adapter_params, set_trainable_params

LENGTHS = (12, 20, 9, 17, 24, 14, 11, 22)
VOCAB, PACKED_LENGTH = 128, 32


def packed_inputs(length):
    documents = torch.tensor([length, PACKED_LENGTH - length])
    positions = torch.cat([torch.arange(size) for size in documents]).expand(2, -1)
    return {"mask": create_block_causal_mask([documents, documents]), "input_pos": positions}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packed", action="store_true")
    parser.add_argument("--backend", default="aot_eager")
    args = parser.parse_args()

    torch.manual_seed(0)
    sizes = {"num_layers": 3, "num_heads": 2, "num_kv_heads": 2, "embed_dim": 32, "max_seq_len": 64}
    model = lora_llama3(["q_proj", "v_proj"], vocab_size=VOCAB, lora_rank=2, lora_alpha=4, **sizes)
    adapters = get_adapter_params(model)
    set_trainable_params(model, adapters)
    for module in model.modules():
        if isinstance(module, TransformerSelfAttentionLayer):
            module.compile(backend=args.backend)
    optimizer = torch.optim.AdamW(adapters.values())

    for length in LENGTHS:
        tokens = torch.randint(VOCAB, (2, PACKED_LENGTH if args.packed else length))
        logits = model(tokens, **(packed_inputs(length) if args.packed else {}))
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    main()

"""Train a tiny transformers model in a plain loop or through Trainer, or generate with it."""

import argparse
import tempfile

import torch
import transformers as hf

LENGTHS = (12, 20, 9, 17, 24, 14, 11, 22)
VOCAB = 128
SMALL = {
    "vocab_size": VOCAB,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
DECODER = {**SMALL, "num_key_value_heads": 2}


def text(length):
    tokens = torch.randint(3, VOCAB, (2, length))
    mask = torch.ones_like(tokens)
    mask[0, -2:] = 0
    return {"input_ids": tokens, "attention_mask": mask, "labels": tokens}


def images(length):
    batch = 4 if length != LENGTHS[3] else 3  # The last batch of an epoch is short.
    return {"pixel_values": torch.randn(batch, 3, 16, 16), "labels": torch.randint(2, (batch,))}


def waves(length):
    return {"input_values": torch.randn(2, length * 40), "labels": torch.randint(1, 100, (2, 4))}


def spectrograms(length):
    return {"input_features": torch.randn(2, 8, 32), "labels": torch.randint(3, VOCAB, (2, length))}


def whisper():
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    halves = {
        f"{half}_{key}": size for half in ("encoder", "decoder") for key, size in sizes.items()
    }
    tokens = dict.fromkeys(
        ("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"), 1
    )
    config = hf.WhisperConfig(
        vocab_size=VOCAB, d_model=32, num_mel_bins=8, max_source_positions=16, **halves, **tokens
    )
    return hf.WhisperForConditionalGeneration(config)


def wav2vec2():
    convolutions = {"conv_dim": (8, 8), "conv_stride": (5, 2), "conv_kernel": (10, 3)}
    positions = {"num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}
    return hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(**SMALL, **convolutions, **positions))


def t5():
    config = hf.T5Config(
        vocab_size=VOCAB,
        d_model=32,
        d_kv=16,
        d_ff=64,
        num_layers=1,
        num_heads=2,
        decoder_start_token_id=0,
    )
    return hf.T5ForConditionalGeneration(config)


ARCHITECTURES = {
    "bert": (lambda: hf.BertForMaskedLM(hf.BertConfig(**SMALL)), text),
    "gpt2": (
        lambda: hf.GPT2LMHeadModel(hf.GPT2Config(vocab_size=VOCAB, n_embd=32, n_layer=2, n_head=2)),
        text,
    ),
    "llama": (lambda: hf.LlamaForCausalLM(hf.LlamaConfig(**DECODER)), text),
    "longformer": (
        lambda: hf.LongformerForMaskedLM(hf.LongformerConfig(**SMALL, attention_window=4)),
        text,
    ),
    "mixtral": (
        lambda: hf.MixtralForCausalLM(
            hf.MixtralConfig(**DECODER, num_local_experts=4, experts_implementation="eager")
        ),
        text,
    ),
    "opt": (
        lambda: hf.OPTForCausalLM(hf.OPTConfig(**SMALL, ffn_dim=64, word_embed_proj_dim=32)),
        text,
    ),
    "t5": (t5, text),
    "vit": (
        lambda: hf.ViTForImageClassification(hf.ViTConfig(**SMALL, image_size=16, patch_size=8)),
        images,
    ),
    "wav2vec2": (wav2vec2, waves),
    "whisper": (whisper, spectrograms),
}


def loop(model, batch, backend):
    compiled = torch.compile(model, backend=backend)
    optimizer = torch.optim.AdamW(model.parameters())
    for length in LENGTHS:
        compiled(**batch(length)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def trainer(model, batch, backend):
    with tempfile.TemporaryDirectory() as folder:
        arguments = hf.TrainingArguments(
            folder,
            num_train_epochs=1,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=2,
            torch_compile=True,
            torch_compile_backend=backend,
            save_strategy="no",
            remove_unused_columns=False,
            use_cpu=True,
        )
        batches = [batch(length) for length in LENGTHS * 2]
        hf.Trainer(model, arguments, lambda items: items[0], batches).train()


def generate(model, batch, backend):
    model.eval()
    model.forward = torch.compile(model.forward, backend=backend)
    for length in LENGTHS[:3]:
        prompt = batch(length)["input_ids"][1:]
        model.generate(prompt, max_new_tokens=5, min_new_tokens=5, pad_token_id=0)


def main():
    modes = {mode.__name__: mode for mode in (loop, trainer, generate)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture", choices=ARCHITECTURES)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--backend", default="aot_eager")
    args = parser.parse_args()
    torch.manual_seed(0)
    build, batch = ARCHITECTURES[args.architecture]
    modes[args.mode](build(), batch, args.backend)


if __name__ == "__main__":
    main()

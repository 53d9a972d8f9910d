"""Fine-tune BERT base, or two layers of MiniLM, to classify sentences padded to one length."""

import argparse
from types import SimpleNamespace

import torch
from torch.utils.data import DataLoader, TensorDataset
from transformers import BertConfig, BertForSequenceClassification, get_linear_schedule_with_warmup

SIZES = {
    "full": SimpleNamespace(layers=12, width=768, vocabulary=30522, batch=32, length=128),
    "small": SimpleNamespace(layers=2, width=384, vocabulary=2048, batch=2, length=128),
}


def sentences(count, size):
    lengths = torch.randint(8, size.length, (count, 1))
    mask = (torch.arange(size.length) < lengths).long()
    tokens = torch.randint(1, size.vocabulary, (count, size.length)) * mask
    return TensorDataset(tokens, mask, torch.randint(2, (count,)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    size, device = SIZES[args.size], torch.device(args.device)
    torch.manual_seed(0)

    loader = DataLoader(sentences(args.steps * size.batch, size), size.batch, shuffle=True)
    config = BertConfig(
        num_hidden_layers=size.layers,
        hidden_size=size.width,
        intermediate_size=4 * size.width,
        vocab_size=size.vocabulary,
    )
    model = torch.compile(BertForSequenceClassification(config).to(device))
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5)
    scheduler = get_linear_schedule_with_warmup(optimizer, 0, args.steps)

    for step, batch in enumerate(loader):
        tokens, mask, labels = (part.to(device) for part in batch)
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            loss = model(input_ids=tokens, attention_mask=mask, labels=labels).loss
        loss.backward()
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        print(f"step {step} loss {loss.item():.6f}")


if __name__ == "__main__":
    main()

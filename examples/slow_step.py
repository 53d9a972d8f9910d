"""A small transformer that compiles once, without a break, and is still slow at every step.

--tune applies by hand what an expert would try. Last, it prints the times of the first step and of
a steady one.
"""

import argparse
import statistics
import time

import torch
import torch.nn.functional as F
from torch import nn

TUNINGS = ("loss", "optimizer", "fused", "guards", "cpp-wrapper", "freezing")
WIDTH, VOCABULARY, LENGTH = 32, 512, 8


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x):
        q, k, v = self.qkv(self.first_norm(x)).unflatten(-1, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.out(
            F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        )
        return x + self.down(F.gelu(self.up(self.second_norm(x))))


def next_token_loss(logits, tokens):
    return F.cross_entropy(
        logits[:, :-1].flatten(0, 1), tokens[:, 1:].flatten(), label_smoothing=0.1
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", action="store_true", help="inference instead of training")
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--tune", nargs="*", choices=TUNINGS, default=[])
    args = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    blocks = [Block() for _ in range(args.layers)]
    model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), *blocks, nn.Linear(WIDTH, VOCABULARY))
    model.train(not args.serve)
    options = {"cpp_wrapper": "cpp-wrapper" in args.tune, "freezing": "freezing" in args.tune}
    if "guards" in args.tune:
        options["guard_filter_fn"] = torch.compiler.skip_guard_on_all_nn_modules_unsafe
    compiled = torch.compile(model, options=options) if args.tune else torch.compile(model)
    loss_of = torch.compile(next_token_loss) if "loss" in args.tune else next_token_loss
    optimizer = torch.optim.AdamW(
        model.parameters(), lr=1e-3, **({"fused": True} if "fused" in args.tune else {})
    )
    update = torch.compile(optimizer.step) if "optimizer" in args.tune else optimizer.step

    seconds = []
    for step in range(args.steps):
        tokens = torch.randint(VOCABULARY, (2, LENGTH))
        start = time.perf_counter()
        if args.serve:
            with torch.no_grad():
                result = compiled(tokens)
        else:
            result = loss_of(compiled(tokens), tokens)
            result.backward()
            update()
            optimizer.zero_grad()
        seconds.append(time.perf_counter() - start)
        if step < 8:
            print(f"step {step} result {result.mean().item():.6f}")
    steady = statistics.median(seconds[len(seconds) // 2 :])
    print(f"first step {seconds[0] * 1e3:.0f} ms, steady step {steady * 1e6:.0f} us")


if __name__ == "__main__":
    main()

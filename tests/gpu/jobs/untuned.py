"""A training loop with plain torch.compile, whose every output is kept until the end."""

import torch
import torch.nn.functional as F
from common import parse

args = parse(width=64, layers=8, steps=200)
torch.manual_seed(0)
layers = [torch.nn.Linear(args.width, args.width) for _ in range(args.layers)]
model = torch.nn.Sequential(*(each for layer in layers for each in (layer, torch.nn.GELU())))
compiled = torch.compile(model.to(args.device), backend=args.backend)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
outputs = []
for _ in range(args.steps):
    x = torch.randn(args.width, args.width, device=args.device)
    output = compiled(x)
    loss = F.mse_loss(output, x)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    outputs.append(output.detach()[0, 0])
print(f"sum {torch.stack(outputs).sum().item():.6f}")

"""The sizes that a trial sees at compiled calls. What is expected follows from the job below."""

import json

from live.fixes import fix_command
from support import JOB_PYTHON

JOB = """\
import torch


class Net(torch.nn.Linear):
    def forward(self, x, batch, scale=1.0):
        return super().forward(x).sum(-1) * batch["mask"] * scale


net = Net(3, 3)
compiled = torch.compile(net, backend="eager", dynamic=True)
optimizer = torch.optim.SGD(net.parameters(), lr=1e-3)
for length in (9, 10, 10, 40, 9, 10, 40, 9):
    batch = {"mask": torch.ones(2, length), "name": "train"}
    compiled(torch.randn(2, length, 3), batch=batch).mean().backward()
    optimizer.step()
"""


def test_a_trial_counts_the_sizes_of_each_input(tmp_path):
    (tmp_path / "train.py").write_text(JOB)
    result = fix_command(tmp_path, JOB_PYTHON, "train.py")
    (channel,) = (tmp_path / "out" / "runs" / "1").rglob("trial-*.jsonl")
    events = map(json.loads, channel.read_text().splitlines())
    (seen,) = (event for event in events if event.get("event") == "sizes")

    assert result.compiles == (1, 1)
    assert seen["name"] == "Net.forward"
    assert [each["input"] for each in seen["dimensions"]] == ["x"] * 3 + ["batch['mask']"] * 2
    assert seen["counts"] == [
        {"sizes": [2, 9, 3, 2, 9], "calls": 3, "visits": 3},
        {"sizes": [2, 10, 3, 2, 10], "calls": 3, "visits": 2},
        {"sizes": [2, 40, 3, 2, 40], "calls": 2, "visits": 2},
    ]

"""`run --compare-eager`: makes torch.compile do nothing.

TORCHDYNAMO_DISABLE would do that too, but then no call would show where the steps of an
inference job are; and with config.disable, Dynamo would still slow every Python call.
"""

from __future__ import annotations

from typing import Any

from . import torch_api
from .extension import Extension


class Eager(Extension):
    def on_compile_request(self, context: Any, target: Any) -> None:
        if str(getattr(target, "__module__", "")).startswith(torch_api.SELF_COMPILING):
            return
        context.callback = None
        context.fullgraph = False  # Or PyTorch would complain that nothing was compiled.
        hooks = torch_api.call_hooks(context)
        hooks[:] = [h for h in hooks if getattr(h, "__name__", "") != "call_compiled_autograd"]


EXTENSION = Eager

"""Tells from the stack whether a compiled call serves a request, and whether that is a new one."""

from __future__ import annotations

import sys

BEGINS, CONTINUES = "begins", "continues"

# Functions whose call is one request: by name, with how their file's path ends.
_HANDLERS = {
    "generate": "",
    "handle_one_request": "http/server.py",
    "wsgi_app": "flask/app.py",
    "run_endpoint_function": "fastapi/routing.py",
}
# FastAPI runs a plain endpoint on such a worker, whose own frame outlives the request.
_WORKER, _WORKER_FILE = "run", "anyio/_backends/_asyncio.py"


def _tag(*_: object) -> None:
    """Marks a frame as its trace function, which nothing calls unless a debugger is on. Holding the
    frame instead would keep its tensors alive, and the next request's frame has the same id."""


def place_in_request() -> str | None:
    """BEGINS for a request's first compiled call, CONTINUES for its others, and else None. The
    innermost handler decides, since an outer `generate` may well loop over prompts."""
    callee = sys._getframe(1)
    while (frame := callee.f_back) is not None:
        code = frame.f_code
        name = code.co_name
        if name in _HANDLERS and code.co_filename.endswith(_HANDLERS[name]):
            break
        if name == _WORKER and code.co_filename.endswith(_WORKER_FILE):
            frame = callee
            break
        callee = frame
    if frame is not None and frame.f_trace is None:
        frame.f_trace = _tag
        return BEGINS
    # Another trace function is a debugger's.
    return CONTINUES if frame is not None and frame.f_trace is _tag else None

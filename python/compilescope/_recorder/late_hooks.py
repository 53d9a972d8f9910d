"""Finds hooks that never run, because their module was compiled into a graph before they came.

By default Dynamo does not guard on a module having no hooks, so nothing recompiles.
"""

from __future__ import annotations

import time
import weakref
from typing import TYPE_CHECKING, Any, NamedTuple

from torch.utils.hooks import RemovableHandle

from . import torch_api
from .compiles import code_of, describe, modules_below

if TYPE_CHECKING:
    from .events import EventLog
    from .steps import Site

# Some jobs register tensor hooks at every step, which moves the same counter as module hooks.
_FREE_SEARCHES = 20
_SECONDS_BETWEEN_SEARCHES = 1.0


class _Inlined(NamedTuple):
    module: weakref.ref[Any]
    traced_kinds: frozenset[str]  # Dynamo saw hooks of these kinds, and so guards on them.


class LateHooks:
    def __init__(self, events: EventLog) -> None:
        self._events = events
        # The modules in each site's graphs, by path.
        self._inlined: weakref.WeakKeyDictionary[Site, dict[str, _Inlined]] = (
            weakref.WeakKeyDictionary()
        )
        # Layers of one class share their graphs, so only the first of them is traced.
        self._by_class: dict[type, dict[str, _Inlined]] = {}
        self._reported: set[tuple[Any, str, str]] = set()

    def note_graph(self, site: Site, graph_module: Any, frame_modules: list[Any]) -> None:
        root = site.module and site.module()
        inlined = self._inlined.setdefault(site, {})
        ids = torch_api.inlined_module_ids(graph_module)
        for path, module in modules_below([root, *frame_modules]):
            if id(module) in ids:
                kinds = frozenset(kind for kind, _, _ in torch_api.forward_hooks(module))
                inlined[path] = _Inlined(weakref.ref(module), kinds)
        if root is not None:
            self._by_class[type(root)] = inlined

    def note_call_end(self, site: Site) -> None:
        """By now a guard that noticed a new hook has had its recompile."""
        if site.hooks_searched == RemovableHandle.next_id:
            return
        time_now = time.monotonic()
        if (
            site.searches < _FREE_SEARCHES
            or time_now - site.last_search > _SECONDS_BETWEEN_SEARCHES
        ):
            site.hooks_searched, site.last_search = RemovableHandle.next_id, time_now
            site.searches += 1
            for path, module, traced_kinds in self._modules_of(site):
                self._search(path, module, traced_kinds)

    def _modules_of(self, site: Site) -> list[tuple[str, Any, frozenset[str]]]:
        if site in self._inlined:
            own = self._inlined[site].items()
            return [(path, each.module(), each.traced_kinds) for path, each in own]
        root = site.module and site.module()
        shared = self._by_class.get(type(root), {})
        found = modules_below([root]) if shared else []
        return [(path, each, shared[path].traced_kinds) for path, each in found if path in shared]

    def _search(self, path: str, module: Any, traced_kinds: frozenset[str]) -> None:
        for kind, _, hook in torch_api.forward_hooks(module) if module is not None else ():
            code = code_of(hook)
            if kind not in traced_kinds and code and (code, kind, path) not in self._reported:
                self._reported.add((code, kind, path))
                self._events.write(
                    "ignored_hook",
                    function=describe(code),
                    kind=kind,
                    module_type=type(module).__name__,
                    path=path,
                )

"""Acts right after a module is imported, without importing it early."""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class _Watcher:
    def __init__(self, name: str, action: Callable[[], object]) -> None:
        self._name = name
        self._action = action
        self._is_searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        spec = self._ask_other_finders(path, target)
        loader: Any = spec and spec.loader
        if hasattr(loader, "exec_module"):
            loader.exec_module = self._then_act(loader.exec_module)
        return spec

    def _ask_other_finders(self, path: Any, target: Any) -> ModuleSpec | None:
        self._is_searching = True
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            specs = (finder.find_spec(self._name, path, target) for finder in finders)
            return next((spec for spec in specs if spec is not None), None)
        finally:
            self._is_searching = False

    def _then_act(self, execute: Callable[[ModuleType], None]) -> Callable[[ModuleType], None]:
        def exec_module(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == self._name and self in sys.meta_path:
                self.cancel()
                parent, _, child = self._name.rpartition(".")
                if parent in sys.modules:  # Python would do this only after we return.
                    vars(sys.modules[parent])[child] = module
                self._action()

        return exec_module

    def cancel(self) -> None:
        with contextlib.suppress(ValueError):
            sys.meta_path.remove(self)


def when_imported(name: str, action: Callable[[], object]) -> Callable[[], None]:
    """Call `action` once module `name` is imported, which may be now. The result cancels."""
    watcher = _Watcher(name, action)
    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, watcher)
    return watcher.cancel

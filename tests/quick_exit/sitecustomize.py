"""Spares each job of the tests Python's last search for garbage: 0.7 s, once PyTorch is loaded."""

import atexit
import gc

atexit.register(gc.freeze)  # Registered first, so it runs last.

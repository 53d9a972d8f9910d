"""Finds out why torch.compile is slow, and what to do about it."""

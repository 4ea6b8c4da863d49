"""torch's DataLoader, loading with our workers. This is the only part that needs torch."""

from .loader import DataLoader

__all__ = ["DataLoader"]

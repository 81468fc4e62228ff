"""Importing this fills the table."""

from . import attention, elementwise, indexing, movement, products, reductions, windows

__all__ = ["attention", "elementwise", "indexing", "movement", "products", "reductions", "windows"]

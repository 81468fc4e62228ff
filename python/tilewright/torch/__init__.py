"""PyTorch's way in: `torch.compile(model, backend="tilewright")`, and exported programs."""

try:
    import torch  # noqa: F401
except ImportError as error:
    raise ImportError(f"tilewright.torch needs PyTorch: {error}\n"
                      "  remedy: install it, as with: micromamba install pytorch") from error

from ._backend import backend
from ._exported import estimate, to_hlo

__all__ = ["backend", "estimate", "to_hlo"]

"""taskcard on Matrix, through matrix-nio. Only `__all__` is public."""

from typing import TYPE_CHECKING

from taskcard.platform import lazy_attach

__all__ = ["attach"]

if TYPE_CHECKING:
    from taskcard_matrix.attach import attach
else:
    __getattr__ = lazy_attach(__name__)

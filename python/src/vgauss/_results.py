"""What estimators return besides arrays."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, repr=False)
class Summary:
    """A model as the command line describes it. It prints as text, and shows itself in a notebook."""

    text: str
    _fields: dict[str, Any]

    def as_dict(self) -> dict[str, Any]:
        """What `vgauss summary --json` prints."""
        return self._fields

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(self.text)}</pre>'


class Suggestions(NamedTuple):
    """The candidates to measure next, the best first."""

    rows: NDArray[np.intp]
    """Positions among the candidates, from 0."""
    gains: NDArray[np.float64]
    """What each adds once those before it are measured: nats, or the expected improvement."""

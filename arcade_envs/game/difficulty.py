"""Arguments that may have one value per slot."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def is_per_slot(name: str, given: Any, dimensions: int, num_slots: int) -> bool:
    """Whether `given` is a list of values that each have so many dimensions. A word is always one value."""
    is_list = given.ndim if isinstance(given, np.ndarray) else isinstance(given, Sequence)
    if not is_list or isinstance(given, str):
        return False
    if len(given) and not isinstance(given[0], str) and np.ndim(given[0]) < dimensions:
        return False
    if len(given) != num_slots:
        raise ValueError(f"{name} must be one value or {num_slots}, one per slot, not {len(given)}")
    return True


def check_each(check: Callable[[Any], Any], values: Any) -> list[Any]:
    """`map`, with one call for all values that are equal, even if they are lists."""
    values = [_plain(value) for value in _plain(values)]
    texts = list(map(repr, values))
    checked = {text: check(value) for text, value in dict(zip(texts, values, strict=True)).items()}
    return [checked[text] for text in texts]


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value  # NumPy shortens an array's repr

"""Hashes that name matches and seed random streams. They must never change."""

import hashlib
import json
from typing import Any

import numpy as np


def digest(value: Any) -> str:
    """A hash of text, or of anything that JSON can hold."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def stream(seed: int, owner: str, horizon: int, repeat: int) -> np.random.Generator:
    """The random stream of ``owner``, which is a ``ResolvedEntrant.stream`` or "engine"."""
    entropy = hashlib.sha256(f"{seed} {owner} {horizon} {repeat}".encode()).digest()
    return np.random.Generator(np.random.PCG64(np.frombuffer(entropy, "<u4", 4)))

"""Embeddings of real text: the documentation that comes with the system and with Python.

It needs sentence-transformers, which downloads the model. They are made once, and cached.
"""

import gzip
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "lamina-bench"
MANUALS = ["/usr/share/doc", "/usr/share/man", "/usr/share/info", "/usr/share/perl"]
WORDS = 16
WORD = re.compile(r"[A-Za-z][a-z']*[.,;:]?")


def text_of(path: Path) -> str:
    """Of a Python file, the docstrings. Of a binary or damaged file, nothing."""
    try:
        raw = path.read_bytes()
        text = (gzip.decompress(raw) if path.suffix == ".gz" else raw).decode()
    except (OSError, EOFError, UnicodeDecodeError):
        return ""
    return " ".join(text.split('"""')[1::2]) if path.suffix == ".py" else text


def documents() -> Iterator[Path]:
    for folder in MANUALS:
        yield from sorted(Path(folder).rglob("*"))
    for folder in sys.path[1:]:
        yield from sorted(Path(folder).rglob("*.py"))


def passages(count: int) -> list[str]:
    """Distinct runs of words, with little markup or code in them. There may be fewer."""
    found: dict[str, None] = {}
    for path in documents():
        words = text_of(path).split()
        for first in range(0, len(words) - WORDS + 1, WORDS):
            run = words[first : first + WORDS]
            if sum(WORD.fullmatch(word) is not None for word in run) >= 0.7 * WORDS:
                found[" ".join(run)] = None
        if len(found) >= count:
            break
    return list(found)[:count]


def embeddings(count: int) -> NDArray[np.float32]:
    path = CACHE / f"embeddings-{count}.npy"
    if not path.exists():
        from sentence_transformers import SentenceTransformer

        made = SentenceTransformer(MODEL).encode(passages(count), batch_size=512)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, np.random.default_rng(1).permutation(made))
    rows: NDArray[np.float32] = np.load(path)
    return rows

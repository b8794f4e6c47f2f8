"""Text embeddings for recall, from all-MiniLM-L6-v2 on the CPU."""

import os
from collections.abc import Sequence
from functools import cache

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

from nullspace_actors.errors import BadInput
from nullspace_actors.history.memories import MemoryScope
from nullspace_actors.models.recall.ranking import CANDIDATES, Query

MODEL = "Xenova/all-MiniLM-L6-v2"
"""The unquantised weights: a quantised model's vectors vary with what else is in the batch."""
FOLDER_VARIABLE = "NULLSPACE_EMBEDDING_MODEL"
DIMENSIONS = 384
EMBEDDED_CHARS = 1_000
_SCALE = 400  # the parts of these unit vectors stay below a third, so this fills a signed byte
_CHANCE_LIKENESS = 0.1


def fetch_model() -> None:
    """Downloads the model, unless this machine has it."""
    try:
        load_model()
    except BadInput:
        _open_model(download=True)


@cache
def load_model() -> TextEmbedding:
    """Loads the model from this machine alone."""
    return _open_model(download=False)


def _open_model(*, download: bool) -> TextEmbedding:
    if not any(known["model"] == MODEL for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), DIMENSIONS)
    folder = os.environ.get(FOLDER_VARIABLE) or None
    try:
        return TextEmbedding(MODEL, threads=1, specific_model_path=folder, local_files_only=not download)
    except Exception as error:
        if not (download or folder):
            raise BadInput(
                f"`recall: embeddings` needs the model {MODEL}, which is not on this machine; give --allow-download "
                f"to fetch its 90 MB from Hugging Face, or set {FOLDER_VARIABLE} to a folder that holds its files"
            ) from None
        raise BadInput(
            f"cannot load the embedding model {MODEL} ({error}); without access to Hugging Face, "
            f"set {FOLDER_VARIABLE} to a folder that holds its files"
        ) from None


def embed(texts: Sequence[str]) -> list[bytes]:
    """Embeds texts one at a time and rounds to bytes, so that a vector never depends on the rest of its batch."""
    vectors = load_model().embed([text[:EMBEDDED_CHARS] for text in texts], batch_size=1)
    return [np.clip(np.rint(vector * _SCALE), -127, 127).astype(np.int8).tobytes() for vector in vectors]


class Vectors:
    """One session's vectors, in the order of their positions."""

    def __init__(self) -> None:
        self.count = 0
        self._rows = np.empty(0, [("position", np.int64), ("label", np.int64), ("vector", np.int8, DIMENSIONS)])

    @property
    def last_position(self) -> int:
        return int(self._rows["position"][self.count - 1]) if self.count else -1

    def extend(self, rows: Sequence[tuple[int, int, bytes]]) -> None:
        if self.count + len(rows) > len(self._rows):
            self._rows = np.resize(self._rows, (self.count + len(rows)) * 5 // 4)
        for position, label, vector in rows:
            self._rows[self.count] = position, label, np.frombuffer(vector, np.int8)
            self.count += 1

    def relevance(self, queries: Sequence[Query], scopes: Sequence[MemoryScope]) -> dict[int, float]:
        rows = self._rows[: self.count]
        positions, visible = rows["position"], np.zeros(self.count, bool)
        for scope in scopes:
            visible |= (rows["label"] == scope.label) & (positions >= scope.start) & (positions < scope.end)
        best: dict[int, float] = {}
        for query, vector in zip(queries, embed([query.text for query in queries]), strict=True):
            products = np.einsum("ij,j->i", rows["vector"], np.frombuffer(vector, np.int8), dtype=np.int32) * visible
            # The row's number breaks ties, so that the newer of two equals wins on every machine.
            keys = products.astype(np.int64) * self.count + np.arange(self.count)
            for row in (
                np.argpartition(keys, -CANDIDATES)[-CANDIDATES:] if self.count > CANDIDATES else range(self.count)
            ):
                if (score := query.weight * (int(products[row]) / _SCALE**2 - _CHANCE_LIKENESS)) > 0:
                    position = int(positions[row])
                    best[position] = max(score, best.get(position, 0))
        return best

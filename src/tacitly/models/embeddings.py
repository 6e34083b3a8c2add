"""Sentence embeddings from a small local model, and the cache that all of a user's repositories share."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from tacitly.project.database import OPENED, transaction
from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError
from tacitly.project.writing import can_write

Vectors = NDArray[np.float32]
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_VARIABLE = "TACITLY_EMBEDDINGS"
"""A Hugging Face repository or a folder that holds `_FILES`, or `none`."""
MAX_TOKENS = 128
_FILES = _TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_CHARACTERS_READ = 12 * MAX_TOKENS
_SAVED_TOGETHER = 256
_THREADS = min(os.cpu_count() or 1, 8)


class NoEmbeddings(TacitlyError):
    """The model is not on this machine and cannot be fetched."""


class Embedder:
    """Gives vectors of length 1. It runs ONNX Runtime directly, as the wrappers take a second to import."""

    def __init__(self, model: str) -> None:
        self.model = model
        self._home = user_cache_path("tacitly") / "embeddings" / digest(model)
        self._folder = Path(model) if os.path.isabs(model) else self._home

    @classmethod
    def chosen(cls) -> "Embedder | None":
        model = os.environ.get(MODEL_VARIABLE) or DEFAULT_MODEL
        return None if model == "none" else cls(os.path.abspath(model) if os.path.isdir(model) else model)

    @property
    def is_here(self) -> bool:
        return all((self._folder / name).is_file() for name in _FILES)

    def fetch(self) -> None:
        if self.is_here:
            return
        if self._folder != self._home:
            raise NoEmbeddings(f"{self.model} must hold {' and '.join(_FILES)}.")
        from huggingface_hub import hf_hub_download

        try:
            for name in _FILES:
                hf_hub_download(self.model, name, local_dir=self._folder)
        except Exception as error:  # The hub's and its HTTP client's errors share no base.
            cause = str(error).strip().partition("\n")[0][:200]
            raise NoEmbeddings(f"The embedding model {self.model} cannot be downloaded ({cause}).") from error

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One text a run: in a batch, quantisation would make each vector depend on its neighbours."""
        distinct = list(dict.fromkeys(texts))
        tokenizer, session = self._loaded
        tokens = [tokenizer.encode(_utf8(text[:_CHARACTERS_READ]).decode()).ids for text in distinct]
        inputs = [given.name for given in session.get_inputs()]

        def run(ids: Sequence[int]) -> Vectors:
            row = np.array([ids], np.int64)
            known = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
            mean: Vectors = session.run(None, {name: known[name] for name in inputs})[0][0].mean(axis=0)
            return mean / np.linalg.norm(mean)

        with ThreadPoolExecutor(_THREADS) as threads:
            vectors = dict(zip(distinct, threads.map(run, tokens), strict=True))
        return np.array([vectors[text] for text in texts], np.float32)

    def remember(self, texts: Sequence[str]) -> None:
        """Embed those that the cache lacks. An interrupted call keeps what it had done."""
        from tqdm import tqdm

        pending = self.missing(texts)
        with tqdm(total=len(pending), desc="Embedding", unit="text", disable=None, delay=1, leave=False) as bar:
            for start in range(0, len(pending), _SAVED_TOGETHER):
                batch = pending[start : start + _SAVED_TOGETHER]
                rows = zip(map(_key, batch), map(bytes, self.embed(batch).astype(np.float16)), strict=True)
                with transaction(self._cache):
                    self._cache.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
                bar.update(len(batch))

    def missing(self, texts: Sequence[str]) -> list[str]:
        return [text for text in dict.fromkeys(texts) if self._stored(text) is None]

    def recall(self, texts: Sequence[str]) -> Vectors:
        """From the cache, which is keyed by text: an upgraded package costs only what changed in it."""
        self.remember(texts)
        return np.array([np.frombuffer(self._stored(text) or b"", np.float16) for text in texts], np.float32)

    def _stored(self, text: str) -> bytes | None:
        row = self._cache.execute("SELECT vector FROM vectors WHERE text = ?", (_key(text),)).fetchone()
        return row[0] if row else None

    @cached_property
    def _cache(self) -> sqlite3.Connection:
        file = ":memory:"
        if can_write(self._home):
            self._home.mkdir(parents=True, exist_ok=True)
            OPENED.add(path := self._home / "vectors.db")
            file = str(path)
        # From Python 3.12, threads that share a cached statement corrupt it.
        cache = sqlite3.connect(file, timeout=60, isolation_level=None, check_same_thread=False, cached_statements=0)
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        return cache

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        try:
            return self._tokenizer(), self._session()
        except (ImportError, OSError, MemoryError):
            raise
        except Exception as error:  # Neither library has a base for its errors.
            if self._folder != self._home:
                raise TacitlyError(f"The embedding model in {self.model} cannot be loaded: {error}") from error
        for name in _FILES:
            (self._folder / name).unlink(missing_ok=True)
        self.fetch()
        return self._tokenizer(), self._session()

    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        settings = json.loads((self._folder / _TOKENIZER).read_bytes())
        settings["padding"] = None
        settings["truncation"] = {
            "max_length": MAX_TOKENS,
            "strategy": "LongestFirst",
            "stride": 0,
            "direction": "Right",
        }
        tokenizer = Tokenizer.from_str(json.dumps(settings))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # From version 1 on.

    def _session(self) -> Any:
        import onnxruntime  # type: ignore[import-untyped,unused-ignore]

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts run side by side instead, which scales better.
        return onnxruntime.InferenceSession(self._folder / _WEIGHTS, options, providers=["CPUExecutionProvider"])


def _key(text: str) -> bytes:
    return hashlib.sha256(_utf8(text)).digest()[:16]


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")

"""Sentence embeddings from a transformer in ONNX form. This needs the `embeddings` extra."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np
import orjson
from tqdm import tqdm

from monoseme.core.errors import InputError, import_extra
from monoseme.senses.blend import nearness
from monoseme.senses.corpus import Context
from monoseme.senses.criteria import unit

MAX_TOKENS = 254  # Besides the two that open and close a text.
MAX_CHARACTERS = 16 * MAX_TOKENS  # More on one side of the head could not reach the model.
NETWORK_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # The quantised one is the fastest.
TOKENIZER_FILE = "tokenizer.json"


def embed(contexts: Sequence[Context], model: str) -> np.ndarray:
    """A unit vector for each context, or zeros if it has no token. `model` is a Hugging Face name or a folder."""
    encoder = _encoder(os.fspath(model))
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        vectors = pool.map(encoder.embed, contexts)
        return np.array(list(tqdm(vectors, "Embedding", len(contexts), leave=False, delay=2, disable=None)))
    finally:
        pool.shutdown(cancel_futures=True)


class Encoder:
    """Runs one context at a time, so that no time goes on padding and no vector depends on its batch."""

    def __init__(self, network: str, tokenizer: str) -> None:
        runtime, tokenizers = (import_extra(name, "embeddings") for name in ("onnxruntime", "tokenizers"))
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = runtime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        with open(tokenizer, "rb") as file:
            settings = orjson.loads(file.read()) | {"padding": None, "truncation": None}
        loaded = tokenizers.Tokenizer.from_str(orjson.dumps(settings).decode())
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # From version 1 on.
        frame = self._tokenizer.encode("").ids
        self._opening, self._closing = frame[:1], frame[1:]
        self._zeros = np.zeros_like(self.embed(Context("a")))

    def embed(self, context: Context) -> np.ndarray:
        """The mean of the tokens' vectors. With a head, half is the head's and half its surroundings', by nearness."""
        text, start, end = context
        if start is None or end is None:
            start = end = 0
        before, head, after = map(self._ids, (text[:start][-MAX_CHARACTERS:], text[start:end], text[end:]))
        head = head[:MAX_TOKENS]
        room = MAX_TOKENS - len(head)
        before = before[max(len(before) - max(room // 2, room - len(after)), 0) :]
        after = after[: room - len(before)]
        if not (before or head or after):
            return self._zeros
        states = self._states([*self._opening, *before, *head, *after, *self._closing])
        if not head:
            return unit(states.mean(axis=0, keepdims=True))[0]
        places = np.arange(len(states)) - len(self._opening) - len(before)
        distances = np.maximum(np.maximum(-places, places - len(head) + 1), 0)
        halves = unit(np.array([distances == 0, nearness(distances)], np.float32) @ states)
        return unit(halves.sum(axis=0, keepdims=True))[0]

    def _ids(self, text: str) -> list[int]:
        whole = text[:MAX_CHARACTERS].encode(errors="replace").decode()  # A lone surrogate cannot be tokenized.
        return self._tokenizer.encode(whole, add_special_tokens=False).ids

    def _states(self, ids: list[int]) -> np.ndarray:
        row = np.array([ids], np.int64)
        feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        return self._session.run(None, {name: feed[name] for name in self._inputs})[0].reshape(len(ids), -1)


@lru_cache(maxsize=1)
def _encoder(model: str) -> Encoder:
    files = _find(model, NETWORK_FILES), _find(model, [TOKENIZER_FILE])
    try:
        return Encoder(*files)
    except InputError:
        raise
    except Exception as error:  # The errors of both libraries have no narrower base.
        raise InputError(f"{model} cannot be run as a text encoder: {str(error).partition(chr(10))[0]}") from error


def _find(model: str, names: Sequence[str]) -> str:
    """The first of these files that the model has. One that was downloaded before needs no connection."""
    if os.path.isdir(model):
        for name in names:
            if os.path.isfile(path := os.path.join(model, name)):
                return path
        raise InputError(f"the folder {model} has no {' or '.join(names)}: export the model to ONNX")
    hub = import_extra("huggingface_hub", "embeddings")
    for offline in (True, False):
        for name in names:
            try:
                return hub.hf_hub_download(model, name, local_files_only=offline)
            except (OSError, ValueError, hub.errors.EntryNotFoundError):
                continue
    raise InputError(
        f"{model} is no folder, and its {names[-1]} could not be had from the Hugging Face Hub: "
        "check the connection, and that the model has an ONNX form"
    )

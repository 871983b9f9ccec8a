"""Token vectors from a pretrained Hugging Face encoder: the `encoder` extra."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from lexprop.core.corpus import Corpus
from lexprop.core.sparse import count_pairs
from lexprop.errors import InputError
from lexprop.parallel.world import World
from lexprop.progress import report_progress

_MAX_SEQUENCE_LENGTH = 256  # subwords; a longer sentence is split into several sequences
_SUBWORDS_PER_BATCH = 1024
_VECTOR_NORM = 6.0  # root mean square, relative to indicator features of 1


def compute_token_vectors(corpus: Corpus, encoder: str) -> np.ndarray:
    """Return the float32 mean of each token's subword states, or zeros if it has no subwords.

    `encoder` is a model's name on the hub, or its directory. The states are those of the middle
    layer, which encodes syntax best, so the upper layers are not loaded.
    """
    tokeniser, model = _load_encoder(encoder)
    import torch

    words = corpus.forms.to_pylist()
    encoding = tokeniser(
        [words[start:stop] for start, stop in pairwise(corpus.starts)],
        is_split_into_words=True,
        truncation=True,
        max_length=min(_MAX_SEQUENCE_LENGTH, tokeniser.model_max_length),
        return_overflowing_tokens=True,
    )
    sequences, starts = encoding["input_ids"], corpus.starts[encoding["overflow_to_sample_mapping"]]
    vectors = np.zeros((len(words), model.config.hidden_size), np.float32)
    counts, lengths = np.zeros(len(words), np.float32), np.array([len(s) for s in sequences])
    with torch.inference_mode(), report_progress("encoding", len(sequences)) as advance:
        for batch in _iter_batches(lengths):
            # Padding is masked, so its id is arbitrary. Special subwords belong to no token: -1.
            ids, mask = np.zeros((2, len(batch), lengths[batch[0]]), np.int64)
            tokens = np.full(ids.shape, -1)
            for row, index in enumerate(batch):
                length, word_ids = lengths[index], encoding.word_ids(index)
                ids[row, :length], mask[row, :length] = sequences[index], 1
                tokens[row, :length] = [-1 if t is None else starts[index] + t for t in word_ids]
            states = model(input_ids=torch.tensor(ids), attention_mask=torch.tensor(mask))[0]
            used, rows = np.unique(tokens[tokens >= 0], return_inverse=True)
            membership = count_pairs(rows, np.flatnonzero(tokens >= 0), (len(used), tokens.size))
            vectors[used] += membership @ states.flatten(0, 1).float().numpy()
            counts[used] += membership.sum(axis=1)
            advance(len(batch))
    vectors /= np.maximum(counts, 1)[:, None]
    return vectors


def _iter_batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Yield batches of sequence indices in order of decreasing length, to minimise padding."""
    remaining = np.argsort(-lengths, kind="stable")
    while len(remaining):
        batch, remaining = np.split(remaining, [_SUBWORDS_PER_BATCH // lengths[remaining[0]]])
        yield batch


def _load_encoder(encoder: str) -> tuple[Any, Any]:
    try:
        import torch
        from transformers import AutoConfig, AutoModel, AutoTokenizer, logging
    except ImportError as error:
        remedy = 'in lexprop\'s source directory, pip install ".[encoder]"'
        raise InputError(f"an encoder needs torch and transformers: {remedy}") from error
    logging.set_verbosity_error()  # or it lists the layers that are not loaded
    logging.disable_progress_bar()
    # bfloat16 is much faster with hardware support, and much slower without it.
    dtype = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    try:
        config = AutoConfig.from_pretrained(encoder, trust_remote_code=False)
        config.num_hidden_layers = (config.num_hidden_layers + 1) // 2
        tokeniser = AutoTokenizer.from_pretrained(encoder, add_prefix_space=True)
        return tokeniser, AutoModel.from_pretrained(encoder, config=config, dtype=dtype).eval()
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"cannot load {encoder!r} as a model name or path: {cause}") from error


class EncoderFeatures(NamedTuple):
    """Vectors standardised as `(raw - mean) * scale`, or a few dimensions would dominate."""

    vectors: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def from_corpus(
        cls, corpus: Corpus, encoder: str, raw: np.ndarray | None, world: World
    ) -> Self:
        """Standardise the `raw` vectors, or else encode `corpus`, which the ranks partition."""
        if raw is None:
            sentences = world.get_local_range(corpus.sentence_count)
            starts = corpus.starts[sentences.start : sentences.stop + 1]
            local = Corpus(corpus.forms[starts[0] : starts[-1]], starts - starts[0])
            chunks = world.allgather(compute_token_vectors(local, encoder) if sentences else None)
            vectors = np.concatenate([chunk for chunk in chunks if chunk is not None])
        elif raw.shape[:-1] == (len(corpus.forms),) and np.isfinite(raw).all():
            vectors = raw.astype(np.float32)
        else:
            raise InputError("vectors must be finite, with a row for each token")
        mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        vectors -= mean
        variance = np.einsum("td,td->d", vectors, vectors) / len(vectors)
        scale = _VECTOR_NORM / np.sqrt(len(mean) * (variance + 1e-12))
        vectors *= scale
        return cls(vectors, mean, scale)

    def convert_to_raw_weights(self, weights: np.ndarray) -> np.ndarray:
        """Return the equivalent weights for raw vectors, followed by a row of biases."""
        scaled = self.scale[:, None] * weights
        return np.vstack([scaled, -self.mean @ scaled])

"""Feeds the SA-ESF network: the words around each mention, and each candidate's vectors and description."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from elgraph.arrays import Floats, Ints
from elgraph.embeddings.vectors import WordVectors, input_scale, padded
from elgraph.embeddings.vocabulary import PADDING
from elgraph.linker.cache import BatchCache
from elgraph.linker.entities import EntityTable
from elgraph.linker.mentions.passages import Batch
from elgraph.linker.ranking.sa_esf_bilstm import Entities, Mentions, SaEsf
from elgraph.linker.settings import TrainingSettings

_MENTION_WORDS = 6
_CHARACTERS_PER_WORD = 9
_CELLS_AT_ONCE = 32_768  # pairs times units; more falls out of the processor's cache


@dataclass(frozen=True)
class ScorerInputs:
    words: WordVectors
    entities: EntityTable
    settings: TrainingSettings

    def mention_words(self, batch: Batch) -> Ints:
        """A row per mention: the ids of the words before and after it, then of the mention."""
        context = batch.words_beside(self.settings.context_words)
        return np.hstack([context, padded(*batch.mention_words(), len(batch), _MENTION_WORDS)])

    def description_words(self, ids: list[int]) -> Ints:
        """A row per entity: its lead or, for want of one, its title and the keywords of its link contexts."""
        length = self.settings.description_words
        records = self.entities.records(ids)
        leads = [records[entity].description[: length * _CHARACTERS_PER_WORD] for entity in ids]
        rows = padded(*self.words.vocabulary.encode(leads), len(ids), length)
        lacking = np.flatnonzero(rows[:, 0] == PADDING)
        profiles = self.entities.profiles(np.array(ids)[lacking])
        made = np.hstack([profiles["title_words"], profiles["keywords"]])
        owners, places = np.nonzero(made)
        rows[lacking] = padded(owners, made[owners, places], len(lacking), length)
        return rows

    def mentions(self, word_ids: Ints, device: torch.device | None = None) -> Mentions:
        reach = self.settings.context_words
        vectors, present = self.embed(word_ids, device)
        name = vectors[2 * reach :].sum(dim=0) / present[2 * reach :].sum(dim=0).clamp(min=1)[:, None]
        return Mentions(
            torch.cat([vectors[:reach], name[None], vectors[reach : 2 * reach]]),
            torch.cat([present[:reach], torch.ones_like(present[:1]), present[reach : 2 * reach]]),
        )

    def embed(self, word_ids: Ints, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
        """Vectors [words, rows, size], and which words are there."""
        return self._scaled(self.words.vectors[word_ids.T], device), torch.from_numpy(
            word_ids.T != PADDING
        ).to(device)

    def entity_vectors(self, ids: Ints, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
        """Structure and id vectors."""
        profiles, vectors = self.entities.profiles(ids), self.entities.vectors
        structures, identities = (
            vectors.structures[profiles["structure_row"]],
            vectors.ids[profiles["id_row"]],
        )
        return self._scaled(structures, device), self._scaled(identities, device)

    @staticmethod
    def _scaled(vectors: np.ndarray, device: torch.device | None) -> Tensor:
        return torch.from_numpy(vectors).to(device, torch.float32) * input_scale(vectors)


def _fastest_dtype(settings: TrainingSettings) -> torch.dtype:
    """bfloat16 pays only where matrix products dominate and the processor has instructions for it."""
    has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if settings.has_large_scorer and has_instructions else torch.float32


class Scorer:
    def __init__(self, network: SaEsf, inputs: ScorerInputs) -> None:
        self._dtype = _fastest_dtype(inputs.settings)
        self._network = deepcopy(network).to(self._dtype)
        self._network.similarity = network.similarity  # cheap, and rounding costs most here
        self.inputs = inputs
        settings = inputs.settings
        state_bytes = 4 * settings.description_words * settings.description_units
        self._descriptions = BatchCache(self._read_descriptions, (32 << 20) // state_bytes)

    @torch.inference_mode()
    def score(self, batch: Batch, pair_mentions: Ints, pair_entities: Ints) -> tuple[Floats, Floats]:
        """Each pair's logit, and its attention [pairs, 2 * reach + 1] with the mention in the middle."""
        settings = self.inputs.settings
        logits = np.empty(len(pair_mentions), np.float32)
        attention = np.empty((len(pair_mentions), 2 * settings.context_words + 1), np.float32)
        mention_words = self.inputs.mention_words(batch)
        descriptions = self._descriptions.get(pair_entities.tolist())
        step = max(_CELLS_AT_ONCE // settings.context_units, 256)
        for rows in (slice(start, start + step) for start in range(0, len(pair_mentions), step)):
            mentions, mention_rows = np.unique(pair_mentions[rows], return_inverse=True)
            ids, entity_rows = np.unique(pair_entities[rows], return_inverse=True)
            states, lengths = zip(*(descriptions[entity] for entity in ids.tolist()), strict=True)
            present = np.arange(settings.description_words)[:, None] < np.array(lengths)
            structures, identities = self.inputs.entity_vectors(ids)
            entities = Entities(
                structures.to(self._dtype),
                identities.to(self._dtype),
                torch.from_numpy(np.stack(states, axis=1)).view(self._dtype),
                torch.from_numpy(present),
            )
            contexts = self.inputs.mentions(mention_words[mentions])
            scores, weights = self._network(
                replace(contexts, context=contexts.context.to(self._dtype)),
                entities,
                torch.from_numpy(mention_rows),
                torch.from_numpy(entity_rows),
            )
            logits[rows], attention[rows] = scores.float().numpy(), weights.float().numpy().T
        return logits, attention

    def _read_descriptions(self, ids: list[int]) -> list[tuple[Floats, int]]:
        words = self.inputs.description_words(ids)
        states: list[Floats] = []
        for start in range(0, len(ids), 512):
            vectors, _ = self.inputs.embed(words[start : start + 512])
            # Kept as bytes, since numpy has no bfloat16.
            read = self._network.read_descriptions(vectors.to(self._dtype)).view(torch.uint8)
            states += map(np.copy, read.numpy().swapaxes(0, 1))
        return list(zip(states, (words != PADDING).sum(axis=1).tolist(), strict=True))

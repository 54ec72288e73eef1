"""A trained models folder, loaded. Large arrays are memory-mapped."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from elgraph.embeddings.vectors import EntityVectors, WordVectors
from elgraph.errors import KnowledgeBaseError
from elgraph.home import FORMAT_VERSION, Build
from elgraph.linker.gcs import GcsWeights
from elgraph.linker.lexicon import Lexicon
from elgraph.linker.ranker import Equation16, Ranker
from elgraph.linker.sa_esf import SaEsf
from elgraph.linker.settings import TrainingSettings

TUNED_PREFIX = "tuned_"


@dataclass(frozen=True)
class Embeddings:
    """What is learnt without examples."""

    settings: TrainingSettings
    lexicon: Lexicon
    words: WordVectors
    entities: EntityVectors

    @classmethod
    def load(cls, folder: Path, settings: TrainingSettings, language: str) -> "Embeddings":
        return cls(
            settings, Lexicon.load(folder), WordVectors.load(folder, language), EntityVectors.load(folder)
        )


@dataclass(frozen=True)
class Models:
    embeddings: Embeddings
    shortlister: Ranker | Equation16
    scorer: SaEsf
    ranker: Ranker | Equation16
    gcs: GcsWeights
    threshold: float
    calibration: list[float]

    @classmethod
    def of(cls, build: Build) -> "Models":
        if build.models is None:
            raise KnowledgeBaseError("The knowledge base has a graph but no models yet. Run `elgraph train`.")
        return cls.load(build.models, build)

    @classmethod
    def load(cls, folder: Path, build: Build, *, untuned: bool = False) -> "Models":
        """Tuned rankers and their fields lie beside the untuned ones, which stay as training left them."""
        try:
            record = json.loads((folder / "models.json").read_bytes())
            _check_stamp(record, build)
            settings = TrainingSettings.from_json(record["settings"])
            tuned = None if untuned else record.get("tuned")
            prefix, fitted = (TUNED_PREFIX, tuned) if tuned else ("", record)
            return cls(
                Embeddings.load(folder, settings, build.language),
                load_ranker(folder, f"{prefix}shortlister"),
                load_scorer(folder, settings),
                load_ranker(folder, f"{prefix}ranker"),
                GcsWeights(**record["gcs"]),
                fitted["threshold"],
                fitted["calibration"],
            )
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, EOFError, SafetensorError) as error:
            raise KnowledgeBaseError(
                f"The models in {folder} are damaged ({error}). Make them again with `elgraph train`."
            ) from error


def _check_stamp(record: dict[str, Any], build: Build) -> None:
    if record["format"] != FORMAT_VERSION:
        raise KnowledgeBaseError(
            f"The models have format {record['format']}, and this version of elgraph reads format "
            f"{FORMAT_VERSION}. Make them again with `elgraph train`."
        )
    if record["build"] != build.id:
        raise KnowledgeBaseError(
            f"The models belong to build {record['build']}, but the graph to build {build.id}. "
            "Make them again with `elgraph train`."
        )


def save_weights(folder: Path, name: str, network: nn.Module) -> None:
    (folder / f"{name}.safetensors").write_bytes(save(network.cpu().state_dict()))


def load_scorer(folder: Path, settings: TrainingSettings) -> SaEsf:
    network = SaEsf(settings)
    network.load_state_dict(load_file(folder / "scorer.safetensors"))
    return network


def load_ranker(folder: Path, name: str) -> Ranker | Equation16:
    weights = load_file(folder / f"{name}.safetensors")
    if "alpha" in weights:
        return Equation16(weights["alpha"].item())
    ranker = Ranker(weights["pair_scale"].shape[1], weights["mention_scale"].shape[1])
    ranker.load_state_dict(weights)
    return ranker

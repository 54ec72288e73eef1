"""A trained models folder, loaded. Large arrays are memory-mapped."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from elgraph.embeddings.vectors import EntityVectors, WordVectors
from elgraph.errors import KnowledgeBaseError, UnusableModelsError
from elgraph.home import Build
from elgraph.linker.candidates.respelling import Respelling
from elgraph.linker.gcs.linking_factor import GcsWeights
from elgraph.linker.mentions.lexicon import Lexicon
from elgraph.linker.mentions.tagger import Tagger
from elgraph.linker.ranking.calibration import Calibration
from elgraph.linker.ranking.ranker import Equation16, Ranker, other_signals
from elgraph.linker.ranking.sa_esf_bilstm import SaEsf
from elgraph.linker.ranking.wording import Wording
from elgraph.linker.settings import TrainingSettings
from elgraph.linker.signals import SIGNALS
from elgraph.versions import MODELS_FORMAT

TUNED_PREFIX = "tuned_"


@dataclass(frozen=True)
class Models:
    settings: TrainingSettings
    lexicon: Lexicon
    respelling: Respelling
    words: WordVectors
    entities: EntityVectors
    wording: Wording
    tagger: Tagger
    scorer: SaEsf
    shortlister: Ranker | Equation16 = field(default_factory=lambda: Equation16(1))
    ranker: Ranker | Equation16 = field(default_factory=lambda: Equation16(1))
    gcs: GcsWeights = field(default_factory=GcsWeights)
    calibration: Calibration = field(default_factory=Calibration)

    @classmethod
    def of(cls, build: Build) -> "Models":
        if build.models is None:
            raise KnowledgeBaseError("The knowledge base has a graph but no models yet. Run `elgraph train`.")
        return cls.load(build.models, build)

    @classmethod
    def from_vectors(cls, folder: Path, settings: TrainingSettings, language: str) -> "Models":
        """Only what is learnt without examples. These follow the prior."""
        words, entities = WordVectors.load(folder, language), EntityVectors.load(folder)
        return cls(
            settings,
            Lexicon.load(folder),
            Respelling.load(folder),
            words,
            entities,
            Wording.load(folder, settings.dimensions),
            Tagger(settings),
            SaEsf(settings),
        )

    @classmethod
    def load(cls, folder: Path, build: Build, *, untuned: bool = False) -> "Models":
        """Tuned rankers and their fields lie beside the untuned ones, which stay as training left them."""
        try:
            record = json.loads((folder / "models.json").read_bytes())
            _check_stamp(record, build)
            models = cls.from_vectors(folder, TrainingSettings.from_json(record["settings"]), build.language)
            load_weights(folder, "tagger", models.tagger)
            load_weights(folder, "scorer", models.scorer)
            tuned = None if untuned else record.get("tuned")
            prefix, fitted = (TUNED_PREFIX, tuned) if tuned else ("", record)
            return replace(
                models,
                shortlister=load_ranker(folder, f"{prefix}shortlister"),
                ranker=load_ranker(folder, f"{prefix}ranker"),
                gcs=GcsWeights(**record["gcs"]),
                calibration=Calibration(**fitted["calibration"]),
            )
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, EOFError, SafetensorError) as error:
            raise UnusableModelsError(f"The models in {folder} are damaged ({error}).") from error


def stamp(build: Build) -> dict[str, Any]:
    """What models.json must hold for this version to load it with this build."""
    return {"format": MODELS_FORMAT, "build": build.first_id, "signals": [signal.name for signal in SIGNALS]}


def _check_stamp(record: dict[str, Any], build: Build) -> None:
    if record["format"] != MODELS_FORMAT:
        raise UnusableModelsError(
            f"The models have format {record['format']}, and this version of elgraph reads format "
            f"{MODELS_FORMAT}."
        )
    if record["build"] != build.first_id:
        raise UnusableModelsError(
            f"The models belong to build {record['build']}, but the graph to build {build.id}."
        )
    if record["signals"] != (signals := stamp(build)["signals"]):
        raise other_signals(record["signals"], signals)


def save_weights(folder: Path, name: str, network: nn.Module) -> None:
    columns = [network.pair_columns, network.mention_columns] if isinstance(network, Ranker) else None
    data = save(network.cpu().state_dict(), {"columns": json.dumps(columns)})
    (folder / f"{name}.safetensors").write_bytes(data)


def load_weights(folder: Path, name: str, network: nn.Module) -> None:
    network.load_state_dict(load_file(folder / f"{name}.safetensors"))


def load_ranker(folder: Path, name: str) -> Ranker | Equation16:
    with safe_open(folder / f"{name}.safetensors", "pt") as file:
        columns = json.loads(file.metadata()["columns"])
    ranker = Ranker(*columns) if columns else Equation16(1)
    load_weights(folder, name, ranker)
    return ranker

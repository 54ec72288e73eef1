"""The options of linking that change answers. Each document keeps its own, for when it is linked again."""

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class LinkOptions:
    """As `Linker.open` and `Linker.link` take them."""

    threshold: float | None = None
    concepts: bool = False
    ner: str | None = None
    only_own: bool = False
    only_types: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        types = [self.only_types] if isinstance(self.only_types, str) else self.only_types
        object.__setattr__(self, "only_types", tuple(sorted(set(types))))

    def to_json(self) -> str:
        """Without the defaults, so that a later option does not make all documents stale."""
        defaults = asdict(LinkOptions())
        return json.dumps({name: value for name, value in asdict(self).items() if value != defaults[name]})

    @classmethod
    def from_json(cls, text: str) -> "LinkOptions":
        return cls(**json.loads(text))

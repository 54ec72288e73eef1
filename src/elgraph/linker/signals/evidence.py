"""The columns of many signals, side by side under their names."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from elgraph.arrays import Floats, Ints, group_starts, run_lengths
from elgraph.linker.signals.signal import NamedColumns, Signal, SignalInputs


@dataclass(frozen=True, slots=True)
class Columns:
    names: tuple[str, ...] = ()  # each is "signal.column"
    values: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))  # [columns, rows]

    @classmethod
    def of(cls, signal: str, columns: NamedColumns) -> "Columns":
        return cls(tuple(f"{signal}.{name}" for name in columns), np.array([*columns.values()], np.float32))

    @classmethod
    def join(cls, parts: Iterable["Columns"]) -> "Columns":
        filled = [part for part in parts if part.names]
        return cls(sum((part.names for part in filled), ()), np.concatenate([part.values for part in filled]))

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.names.index(name)]

    def take(self, rows: Ints) -> "Columns":
        return Columns(self.names, self.values.take(rows, axis=1))

    def overwritten(self, *parts: "Columns") -> "Columns":
        values = self.values.copy()
        for part in parts:
            values[[*map(self.names.index, part.names)]] = part.values
        return Columns(self.names, values)

    def gaps_to_best(self, mentions: Ints) -> "Columns":
        starts = group_starts(mentions)
        best = np.maximum.reduceat(self.values, starts, axis=1) if len(starts) else self.values
        gaps = self.values - best.repeat(run_lengths(starts, len(mentions)), axis=1)
        return Columns(tuple(f"{name}.gap" for name in self.names), gaps)


@dataclass(frozen=True, slots=True)
class Evidence:
    pair_mentions: Ints  # the mention of each pair of a mention and a candidate, in order
    pairs: Columns = Columns()
    mentions: Columns = Columns()

    @property
    def mention_count(self) -> int:
        return self.mentions.values.shape[1]

    def take(self, pairs: Ints) -> "Evidence":
        return replace(self, pair_mentions=self.pair_mentions[pairs], pairs=self.pairs.take(pairs))

    def with_columns(self, pairs: Iterable[Columns] = (), mentions: Iterable[Columns] = ()) -> "Evidence":
        return Evidence(
            self.pair_mentions, Columns.join([self.pairs, *pairs]), Columns.join([self.mentions, *mentions])
        )

    def with_signals(self, signals: Iterable[Signal], inputs: SignalInputs) -> "Evidence":
        pairs: list[Columns] = []
        mentions: list[Columns] = []
        for signal in signals:
            columns = Columns.of(signal.name, signal.compute(inputs))
            (mentions if signal.per_mention else pairs).append(columns)
            if signal.with_gaps:
                pairs.append(columns.gaps_to_best(self.pair_mentions))
        return self.with_columns(pairs, mentions)

"""Where a long build is among its stages, and how long the rest will take on this machine."""

import time
from collections.abc import Callable, Mapping

_LONG_SECONDS = 180
# Until this much work is done, the machine is mostly taken to be as fast as expected.
_DOUBT_SECONDS = 60
_LEAST_TELLING_SHARE = 0.05


class Schedule:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._expected: dict[str, float] = {}
        self._taken: dict[str, float] = {}
        self._current, self._began = "", 0.0

    def expect(self, seconds: Mapping[str, float]) -> None:
        """All stages in order, each with its time on a usual machine. It may be told again, more exactly."""
        self._expected = dict(seconds)

    def begin(self, stage: str) -> None:
        """Stages before it that never began were done by an earlier run."""
        self._taken[self._current] = self._clock() - self._began
        self._current, self._began = stage, self._clock()

    def outlook(self, task_seconds: float = 0, task_share: float = 0) -> str:
        """In words, or nothing for a short build. The running task has done that share in that time."""
        if self._current not in self._expected or sum(self._expected.values()) < _LONG_SECONDS:
            return ""
        number, left = [*self._expected].index(self._current) + 1, self.seconds_left(task_seconds, task_share)
        hours, minutes = divmod(max(round(left / 60), 1), 60)
        time_left = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        return f"stage {number} of {len(self._expected)}, about {time_left} left"

    def seconds_left(self, task_seconds: float = 0, task_share: float = 0) -> float:
        stages, running = list(self._expected), self._clock() - self._began
        taken = {stage: seconds for stage, seconds in self._taken.items() if stage in self._expected}

        def slowness() -> float:
            expected = sum(self._expected[stage] for stage in taken)
            return (sum(taken.values()) + _DOUBT_SECONDS) / (expected + _DOUBT_SECONDS)

        whole = max(self._expected[self._current] * slowness(), 1.1 * running)
        if task_share >= _LEAST_TELLING_SHARE or (task_share and task_seconds > _DOUBT_SECONDS):
            by_task = running + task_seconds * (1 - task_share) / task_share
            # A task that has filled its stage so far is taken to be all of it.
            whole = by_task if task_seconds > 0.8 * running else max(whole, by_task)
            taken[self._current] = whole
        later = stages[stages.index(self._current) + 1 :]
        return whole - running + slowness() * sum(self._expected[stage] for stage in later)

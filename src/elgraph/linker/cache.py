"""A bounded cache that loads all that it lacks in one call."""

from collections.abc import Callable, Hashable, Iterable
from itertools import islice


class BatchCache[Key: Hashable, Value]:
    def __init__(self, load: Callable[[list[Key]], Iterable[Value]], size: int) -> None:
        self._load = load
        self._size = size
        self._values: dict[Key, Value] = {}

    def get(self, keys: Iterable[Key]) -> dict[Key, Value]:
        wanted = dict.fromkeys(keys)
        missing = [key for key in wanted if key not in self._values]
        if missing:
            self._values.update(zip(missing, self._load(missing), strict=True))
        # Taken out and put back, so that the least recently used come first.
        found = {key: self._values.pop(key) for key in wanted}
        self._values.update(found)
        if len(self._values) > self._size:
            for key in list(islice(self._values, len(self._values) - self._size * 9 // 10)):
                del self._values[key]
        return found

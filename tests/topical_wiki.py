"""A generated wiki where the truth is known: each topic has its words and entities, and names are shared."""

from itertools import product
from random import Random
from typing import NamedTuple

TOPICS = range(4)
_WORDS_PER_TOPIC = 15
_PLAIN_ENTITIES_PER_TOPIC = 8
_REPORTS_PER_TOPIC = 180
_SENTENCES_PER_PAGE = 8
_COMMON_TO_RARE = 3
_NEUTRAL_WORDS = ("the", "of", "and", "was", "in", "with", "near", "some", "then", "it")


class Sense(NamedTuple):
    name: str
    title: str
    topic: int
    is_rare: bool = False


class TopicalWiki:
    """A shared name has a common sense in one topic, and a rare one in another."""

    def __init__(self, seed):
        self._random = Random(seed)
        syllables = ["".join(letters) for letters in product("bdfgklmnprtvz", "aiou")]
        made_up = ["".join(parts) for parts in product(syllables, repeat=3)]
        unused = iter(self._random.sample(made_up, 2_000))
        self._words = [[next(unused) for _ in range(_WORDS_PER_TOPIC)] for _ in TOPICS]
        self._plain, self.shared, self._reports = [], [], []
        for topic in TOPICS:
            names = (next(unused).title() for _ in range(_PLAIN_ENTITIES_PER_TOPIC))
            self._plain += [Sense(name, name, topic) for name in names]
            self._reports += [(next(unused).title(), topic) for _ in range(_REPORTS_PER_TOPIC)]
            # Names whose rare senses share a topic have their common senses in different ones.
            for step in (1, 2, 3):
                name = next(unused).title()
                for home, is_rare in ((topic, False), ((topic + step) % len(TOPICS), True)):
                    self.shared.append(Sense(name, f"{name} ({next(unused)})", home, is_rare))

    def pages(self):
        subjects = [(sense.title, sense.topic) for sense in self._plain + self.shared] + self._reports
        return {title: self._page(topic) for title, topic in subjects}

    def sentence(self, sense, *, linked=False):
        """The name among words of the sense's topic."""
        name = f"[[{sense.title}|{sense.name}]]" if linked else sense.name
        return f"The {self._phrase(sense.topic)} {name} {self._phrase(sense.topic)}."

    def words_against(self, sense, count):
        """Words from the topic of the name's other sense."""
        (other,) = (each for each in self.shared if each.name == sense.name and each != sense)
        return " ".join(self._random.sample(self._words[other.topic], count))

    def _phrase(self, topic):
        words = self._random.sample(self._words[topic], 3) + self._random.sample(_NEUTRAL_WORDS, 2)
        return " ".join(self._random.sample(words, len(words)))

    def _page(self, topic):
        senses = [sense for sense in self._plain + self.shared if sense.topic == topic]
        weights = [1 if sense.is_rare else _COMMON_TO_RARE for sense in senses]
        linked = self._random.choices(senses, weights, k=_SENTENCES_PER_PAGE)
        sentences = (self.sentence(sense, linked=True) for sense in linked)
        return f"It is {self._phrase(topic)} {self._phrase(topic)}.\n\n{' '.join(sentences)}"

"""Ranking names against a few words that may be misspelt, unfinished, joined or split.

A name scores by the share of the query that it covers, with rare words counting more (inverse document frequency),
and by the share of itself that the query covers, so that a plain word finds the plain food.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from nutrispec.food.words import HARMLESS, sound_of, word_set

_QUERY_POWER = 1.5  # leaving out a word of the query costs more than having one too many
_OWN_COVER = 0.6  # how much of the score hangs on the name having no words beyond the query's
_HEAD_WEIGHT = 1.5  # "blueberry pancakes" are pancakes: the last word before any "with" says what the food is
_HEAD_BONUS = 1.12  # for a name with the same head; enough to outweigh a rarer word in front
_MINOR_WEIGHT = 0.2  # for a query word that says little about the food
_TYPO = 0.92  # the likeness of a word one slip away, less `_SLIP` for each share of its letters that differs
_SLIP = 0.6
_RIVAL_SLIP = 0.07  # a word that is this much less alike than the nearest is left out
_LONG_WORD = 6  # from this length, two slips are allowed
_SHORTEST_TYPO = 4  # a shorter word is more likely unfinished
_MOST_SLIPS = 0.34  # of a word's letters
_EVERYDAY_PRIOR = 0.95  # a word of no name this likely, such as "stake", may well be a slip
_UNFINISHED = 0.8  # the least likeness of a word that the last word begins
_UNFINISHED_IF_KNOWN = 0.55  # "pea" is a food already, and should not bring pears first
_COMMON = 200  # a word of this many names is the likeliest end to "che"
_KIN = 0.85  # "battered" for "fried"
_REAL_WORD_SLIP = 0.85  # a word that some name has is less likely a slip
_JOINED = 0.97  # "water melon"
_SHORTEST_PART = 3  # of a word that is split in two
_LINKS = word_set("with in on from without")
_MINOR = (
    HARMLESS
    | _LINKS
    | word_set("hot cold small medium large big little whole my fillet piece slice stick meal")
)


@dataclass(frozen=True)
class Name:
    weights: Mapping[str, float]  # how much each word belongs to what a person would say
    heads: Set[str]
    prior: float


def head_of(words: Sequence[str]) -> str:
    before = [word for word in takewhile(lambda word: word not in _LINKS, words) if word not in _MINOR]
    return (before or words or [""])[-1]


class Ranker:
    def __init__(
        self, names: Sequence[Name], kin: Mapping[str, Set[str]], known: Ranker | None = None
    ) -> None:
        """`kin` has words of like meaning. A word that the `known` ranker has is no misspelling."""
        self._kin = kin
        self._known: Set[str] = known._postings.keys() if known else set()
        postings = defaultdict(list)
        for at, name in enumerate(names):
            total = sum(name.weights.values())
            for word, weight in name.weights.items():
                postings[word].append((at, weight / total, word in name.heads))
        self._postings: dict[str, np.ndarray] = {word: np.array(rows).T for word, rows in postings.items()}
        self._priors = np.array([name.prior for name in names])
        self._everyday = {word for name in names if name.prior >= _EVERYDAY_PRIOR for word in name.weights}
        self._words = sorted(postings)
        self._sounds = [sound_of(word) for word in self._words]

    def scores(self, words: Sequence[str]) -> np.ndarray:
        """A score for each name, of about 1 for a perfect match and 0 for none."""
        words = [part for word in words for part in self._split(word)]
        head = head_of(words)
        query_cover, own_cover, same_head = np.zeros((3, len(self._priors)))
        total = 0.0
        for at, word in enumerate(words):
            likeness, share, is_head = self._matches(self._readings(words, at))
            weight = self._weight(word, likeness) * (_HEAD_WEIGHT if word == head else 1)
            total += weight
            query_cover += weight * likeness
            own_cover += share
            if word == head:
                same_head = is_head
        own = 1 - _OWN_COVER * (1 - own_cover.clip(max=1))
        return (query_cover / total) ** _QUERY_POWER * own * self._priors * _HEAD_BONUS ** (same_head - 1)

    def _weight(self, word: str, likeness: np.ndarray) -> float:
        if word in _MINOR:
            return _MINOR_WEIGHT
        if not likeness.any():  # a word that no name has is likely a brand
            return 1.0 if word in self._known else _MINOR_WEIGHT
        best = np.count_nonzero(likeness == likeness.max())
        return float(likeness.max() * np.sqrt(np.log1p(len(likeness) / best)))

    def _matches(self, readings: Iterator[tuple[str, float]]) -> np.ndarray:
        """For each name: the likeness of its nearest word, that word's share of the name, and if it is the head."""
        found = np.zeros((3, len(self._priors)))
        for word, likeness in sorted(readings, key=lambda reading: reading[1]):
            names, shares, heads = self._postings[word]
            found[:, names.astype(int)] = np.full(len(names), likeness), shares * likeness, heads
        return found

    def _readings(self, words: Sequence[str], at: int) -> Iterator[tuple[str, float]]:
        """The known words that the query's word may stand for, with their likeness."""
        word = words[at]
        known = word in self._postings
        if known:
            yield word, 1.0
        yield from ((other, _KIN) for other in self._kin.get(word, ()) if other in self._postings)
        if len(word) >= _SHORTEST_TYPO and word not in self._known:
            yield from self._slips(word, is_alone=len(words) == 1)
        for pair in (words[max(at - 1, 0) : at + 1], words[at : at + 2]):
            if len(pair) == 2 and "".join(pair) in self._postings:
                yield "".join(pair), _JOINED
        if at == len(words) - 1:
            least = _UNFINISHED_IF_KNOWN if word in self._everyday else _UNFINISHED
            later = self._words[bisect_left(self._words, word) + known :]
            for longer in takewhile(lambda other: other.startswith(word), later):
                commonness = min(np.log1p(self._postings[longer].shape[1]) / np.log(_COMMON), 1)
                yield longer, least + (_TYPO - _UNFINISHED) * (len(word) / len(longer) + 2 * commonness) / 3

    def _slips(self, word: str, is_alone: bool) -> Iterator[tuple[str, float]]:
        """An everyday word is doubted only beside others, which can bear a slip out: "tartare sauce"."""
        is_everyday = word in self._everyday
        if is_everyday and (is_alone or len(word) < _LONG_WORD):
            return
        slips = dict(self._misspelt(word))
        least = max(slips.values(), default=0) - _RIVAL_SLIP
        for other, likeness in slips.items():
            if likeness >= least:
                yield other, likeness * _REAL_WORD_SLIP if word in self._postings else likeness

    def _misspelt(self, word: str) -> Iterator[tuple[str, float]]:
        """By Damerau-Levenshtein distance, between the spellings and between the sounds."""
        sound = sound_of(word)
        most = 2 if len(word) >= _LONG_WORD else 1
        near = {
            at
            for text, texts, cutoff in ((word, self._words, most), (sound, self._sounds, int(len(sound) > 3)))
            for _, _, at in process.extract(text, texts, scorer=OSA.distance, score_cutoff=cutoff, limit=None)
        }
        for at in sorted(near):
            other = self._words[at]
            heard = OSA.distance(sound, self._sounds[at])
            spelt = OSA.distance(word, other)
            slips = min((spelt + heard) / 2, heard + 1, spelt + 0.5)
            if word[0] != other[0] and sound[:1] != self._sounds[at][:1]:
                slips += 0.5  # people seldom miss the first letter
            if 0 < (share := slips / max(len(word), len(other))) <= _MOST_SLIPS:
                yield other, _TYPO - _SLIP * share

    def _split(self, word: str) -> list[str]:
        """Two known words for "chickensoup", unless the word is known or one slip from a known one."""
        if word in self._postings or process.extractOne(
            word, self._words, scorer=OSA.distance, score_cutoff=1
        ):
            return [word]
        for at in range(len(word) - _SHORTEST_PART, _SHORTEST_PART - 1, -1):
            if word[:at] in self._postings and word[at:] in self._postings:
                return [word[:at], word[at:]]
        return [word]

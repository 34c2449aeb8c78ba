"""What an amount of a food weighs, by its household measures, and how far that may be out."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from nutrispec.errors import InputError, listing
from nutrispec.food.amounts import GRAMS, MILLILITRES, Amount, check_grams, parse_amount
from nutrispec.food.measures import SERVING, Measure, household_measures, measure_words
from nutrispec.food.tables import OWN_KINDS, UNWEIGHED_RECIPE, Food
from nutrispec.food.words import HARMLESS, word_set

# The true weight may be this many times more or less than the measure's. All are judgements.
_POURED = 1.03  # a drink in ml: only its density is in doubt
_LABELLED = 1.05  # a measure that the user gave with the food
_PACKED = 1.12  # a can or a cup of a drink: 330 or 355 ml, 237 or 250 ml
_SPOONED = 1.2  # solids pack loosely or tightly
_SIZED = 1.2  # "medium" spans about this much before it is small or large
_COUNTED = 1.3  # a piece of no stated size
_GUESSED = 1.5  # a serving, a bowl or a handful
# A size, against the usual one, where the tables have no measure of that size.
_SIZES = {"small": 0.75, "thin": 0.75, "medium": 1.0, "large": 1.3, "thick": 1.3, "xl": 1.55, "jumbo": 1.55}
_FILLINGS = {"level": 1.0, "scant": 0.85, "rounded": 1.25, "heaped": 1.5}
# Millilitres in what the tables seldom list.
_VESSELS = {
    "bowl": 350,
    "plate": 400,
    "glass": 250,
    "mug": 300,
    "katori": 150,
    "ladle": 120,
    "handful": 60,
    "splash": 20,
    "drizzle": 7,
    "dash": 1,
    "pinch": 0.3,
}
_DRINK_VESSELS = {"can": 355, "shot": 44}
_MOST_BARE_COUNT = 12  # a larger number with no unit may well be grams
_MOST_HOUSEHOLD_GRAMS = 6000  # a large watermelon; beyond it, a count was meant for grams
_LARGEST_SLICE = 60  # grams; "1 toast" is a slice, but "half a cake" is not half of one
_OUTSIZE = 4  # servings in a whole duck, which is a less likely meaning than its breast
_CRUMB = 0.1  # one piece under this share of a serving is not what "1 fries" means
_STAND_INS = {
    "strip": "slice",
    "slice": "piece",
    "piece": "slice",
    "packet": "bag",
    "package": "bag",
    "tub": "container",
}
_ALL_SIZES = frozenset({*_SIZES, "miniature"})
_USUAL = word_set("nfs ns any")  # USDA's words for a measure of no stated kind
_PADDING = _USUAL | word_set("as to size shape form each individual single")
_WHOLE = word_set("fruit whole item nut berry sandwich link fillet bar ear drink order cookie cracker roll")
_CONTAINERS = word_set("can bottle glass carton container package packet bag bar tub jar piece serving slice")


@dataclass(frozen=True)
class Weight:
    grams: float
    low: float
    high: float
    measure: str  # what was taken, in words
    note: str = ""


def weigh(amount: Amount, food: Food, called: str = "") -> Weight:
    """The grams in an amount of a food. `called` is the user's name for it: a "baby carrot" is a small one."""
    weight = _Scales(amount, food, called).weight()
    check_grams(weight.grams)
    return weight


class _Scales:
    """One amount against one food's measures."""

    def __init__(self, amount: Amount, food: Food, called: str) -> None:
        self.amount = amount
        self.food = food
        self.measures = household_measures(food)
        self.called = measure_words(called)
        self.is_plural = called.casefold().endswith("s")
        self.names = self.called | measure_words(food.name)
        self.said = measure_words(amount.words)
        self.is_drink = any(measure.unit in ("fl oz", "ml") for measure in self.measures)
        self.serving = next((measure for measure in self.measures if measure.name == SERVING), None)

    def weight(self) -> Weight:
        amount = self.amount
        for measure in self.measures:
            if measure.name != measure.unit and " ".join(measure.name.casefold().split()) == amount.rest:
                return self._of(measure, self._spread(measure))
        if stated := re.fullmatch(r"[^\d(=]*[(=] ?(\d[^)]*)\)?", amount.rest):  # "1 bar (45 g)"
            inner = parse_amount(stated[1])
            if inner.unit and amount.low == amount.high == 1:
                return _Scales(inner, self.food, "").weight()
        if amount.unit == "oz" and self.is_drink and self.said & _CONTAINERS:  # a "12 oz can"
            return self._by_volume("fl oz", MILLILITRES["fl oz"], self.said)
        if amount.unit in GRAMS:
            return self._weighed()
        if amount.unit:
            return self._by_volume(amount.unit, MILLILITRES[amount.unit], self.said)
        weight = self._counted()
        if weight.grams > _MOST_HOUSEHOLD_GRAMS:
            raise self._unclear(f"would be {weight.grams / 1000:.0f} kg")
        return weight

    def _weighed(self) -> Weight:
        amount = self.amount
        if self.food.kind == UNWEIGHED_RECIPE:
            raise InputError(
                f"Cooking changes the weight of {self.food.name}. Put what the finished recipe weighs in its column "
                f"'makes' (the ingredients weigh {self.food.stated_measures['1 recipe']:.0f} g), or say '1/4 recipe'."
            )
        self._refuse_unknown(self.said - _CONTAINERS)
        each = GRAMS[amount.unit]
        weight = Weight(
            amount.count * each, amount.low * each, amount.high * each, f"{amount.count:g} {amount.unit}"
        )
        if amount.unit == "oz" and self.is_drink:
            fluid = self._by_volume("fl oz", MILLILITRES["fl oz"], frozenset())
            note = "oz was taken for a weight; say 'fl oz' for a volume"
            return replace(
                weight, low=min(weight.low, fluid.low), high=max(weight.high, fluid.high), note=note
            )
        return weight

    def _by_volume(self, unit: str, millilitres: float, said: frozenset[str], spread: float = 1.0) -> Weight:
        volumes = [m for m in self.measures if m.unit and self._may_apply(m)]
        if not volumes:
            raise self._unclear("has no known weight")
        hints = said | self.called

        def merit(measure: Measure) -> tuple[float, ...]:
            details = measure.words - word_set(measure.unit) - _USUAL - {"cooked"}
            ratio = MILLILITRES[measure.unit] / millilitres
            return -len(details & hints), bool(details), max(ratio, 1 / ratio)

        measure = min(volumes, key=merit)
        factors = {word: factor for word, factor in (_SIZES | _FILLINGS).items() if word in said}
        self._refuse_unknown(said - measure.words - factors.keys() - _CONTAINERS)
        each = measure.grams * millilitres / MILLILITRES[measure.unit]
        for factor in factors.values():
            each *= factor
        if not self.is_drink:
            spread = max(spread, _SPOONED)
        else:
            spread = max(spread, _PACKED if unit.endswith(("cup", "spoon")) else _POURED)
        if set(factors) - {"level"}:
            spread = max(spread, _COUNTED)
        details = re.sub(r", NFS| \(.*\)", "", measure.name.removeprefix(measure.unit))
        weight = self._of(Measure(" ".join([*factors, unit]) + details, each), spread)
        if unit == "pint":
            high = weight.high * MILLILITRES["UK pint"] / millilitres
            return replace(weight, high=high, note="a US pint of 473 ml was taken; say 'UK pint' for 568 ml")
        return weight

    def _counted(self) -> Weight:
        said = self.said - {"each"}
        sizes = said & _ALL_SIZES
        nouns = said - sizes - self.names - _FILLINGS.keys() - HARMLESS - {"whole"}
        if not self.said and self.amount.count > _MOST_BARE_COUNT:
            raise self._unclear("has no unit")
        if len(sizes) > 1:
            raise self._unclear("has two sizes")
        pieces = [m for m in self.measures if not m.unit and self._may_apply(m)]
        if not nouns:
            return self._one_of(self._unnamed(pieces, said - sizes, sizes), sizes, is_bare=True)
        if nouns == {SERVING} and self.serving:
            return self._one_of([self.serving], sizes)
        for wanted in (nouns, {_STAND_INS.get(noun, noun) for noun in nouns}):
            if found := [measure for measure in pieces if wanted <= measure.words]:
                if nouns == {"piece"}:
                    self._refuse_if_whole_fits(min(found, key=self._plainness), pieces)
                return self._one_of(found, sizes)
        vessels = _VESSELS | (_DRINK_VESSELS if self.is_drink else {})
        if vessel := next((noun for noun in sorted(nouns) if noun in vessels), None):
            spread = _PACKED if vessel in _DRINK_VESSELS else _GUESSED
            return self._by_volume(
                f"{vessel} of {vessels[vessel]} ml", vessels[vessel], said - {vessel}, spread
            )
        return self._one_of(self._wholes(pieces) if nouns <= _WHOLE | {"piece"} else [], sizes)

    def _unnamed(self, pieces: list[Measure], said: frozenset[str], sizes: frozenset[str]) -> list[Measure]:
        """What "2", "1 large" or "2 eggs" counts."""
        if self.is_drink and self.serving and not sizes and not said:
            return [self.serving]
        wholes = [m for m in self._wholes(pieces) if "miniature" not in m.words - sizes]
        named = [m for m in pieces if said and said <= m.words]
        return wholes or named or (self._usual_pieces(pieces) if said <= self.called else [])

    def _refuse_if_whole_fits(self, piece: Measure, pieces: list[Measure]) -> None:
        """A piece of steak may be a bite or the steak. A piece of pizza is never the pizza, which is no serving."""
        if (wholes := self._wholes(pieces)) and self.serving:
            whole = min(wholes, key=self._plainness)
            if 2 * piece.grams <= whole.grams <= _GUESSED * self.serving.grams:
                raise self._unclear(f"could be {piece.grams:g} g each or {whole.grams:g} g")

    def _wholes(self, pieces: list[Measure]) -> list[Measure]:
        """The measures of one whole thing, as against a slice or a bag of them."""
        entry = self.food.measured_entry
        is_cut = any(measure.words & {"slice", "piece"} for measure in pieces)  # a cupcake is no cake
        names = self.names | measure_words(entry.description if entry and not is_cut else "")
        allowed = names | _WHOLE | _ALL_SIZES | _PADDING
        return [measure for measure in pieces if measure.words <= allowed and measure.name != SERVING]

    def _usual_pieces(self, pieces: list[Measure]) -> list[Measure]:
        """Slices of toast or pieces of sushi: a food is counted in those if a serving is a whole number of them."""
        own = [m for m in pieces if f"1 {m.name}" in self.food.stated_measures and m.name != SERVING]
        if (own and self.food.kind == "parts") or self.serving is None:
            return own[:1]
        for noun in ("slice", "piece"):
            found = [measure for measure in pieces if noun in measure.words]
            counts = [self.serving.grams / measure.grams for measure in found]
            could_be_whole = self.amount.count <= 1 and (
                noun == "piece" or any(m.grams > _LARGEST_SLICE for m in found)
            )
            if not could_be_whole and any(n > 0.9 and abs(n - round(n)) < 0.05 for n in counts):
                return found
        return []

    def _one_of(self, found: list[Measure], sizes: frozenset[str], is_bare: bool = False) -> Weight:
        if not found:
            raise self._unclear("has no known weight")
        sized = [measure for measure in found if sizes and sizes <= measure.words]
        measure = min(sized or found, key=self._plainness)
        if (
            is_bare
            and self.is_plural
            and self.amount.count <= 1
            and self.serving
            and measure.grams < _CRUMB * self.serving.grams
        ):
            raise self._unclear(f"could be one {measure.name} or a serving")
        if sized:
            return self._of(measure, min(self._spread(measure), _SIZED))
        if sizes:
            (size,) = sizes
            if size not in _SIZES:
                raise self._unclear("has no known weight")
            name = measure.name if size == "medium" else f"{measure.name}, scaled to {size}"
            return self._of(Measure(name, measure.grams * _SIZES[size]), max(self._spread(measure), _COUNTED))
        weight = self._of(measure, self._spread(measure))
        # No size was said, so the range takes in the small and the large one, and any that fits as well.
        kind = measure.words - _ALL_SIZES - _PADDING
        rivals = [m.grams for m in found if m.words - {"small", "medium", "large"} == kind] or [measure.grams]
        low = min(weight.low, min(rivals) * self.amount.low)
        return replace(weight, low=low, high=max(weight.high, max(rivals) * self.amount.high))

    def _plainness(self, measure: Measure) -> tuple[float, ...]:
        """Least for the measure that a person most likely means."""
        extra = measure.words - self.said - self.names - _ALL_SIZES - _PADDING - _CONTAINERS
        sizes = measure.words & _ALL_SIZES
        is_usual = bool(measure.words & _USUAL)
        size_rank = 0 if is_usual or not sizes else 1 if "medium" in sizes else 2
        special = len(measure.words & (self.called - measure_words(self.food.name)))
        is_stated = f"1 {measure.name}" in self.food.stated_measures
        is_odd = bool(extra - _WHOLE) and not is_usual and size_rank != 1
        is_outsize = self.serving is not None and measure.grams > _OUTSIZE * self.serving.grams
        return -special, is_odd, size_rank, not is_stated, len(extra), is_outsize

    def _spread(self, measure: Measure) -> float:
        if self.food.kind in OWN_KINDS:
            return _LABELLED
        if measure.name == SERVING:
            return _GUESSED
        if re.search(r"\boz\b", measure.name):
            return _PACKED
        if measure.unit:
            return _SPOONED
        return _SIZED if measure.words <= _ALL_SIZES else _COUNTED

    def _may_apply(self, measure: Measure) -> bool:
        """What a dry cup yields once cooked counts only for someone who says "dry"."""
        if "yield" in measure.words:
            return bool(measure.words & self.said - word_set(measure.unit) - self.names)
        return "with ice" not in measure.name and measure.name != "cup ice"

    def _refuse_unknown(self, words: frozenset[str]) -> None:
        if words - self.names - HARMLESS - {"each"}:
            raise self._unclear("has no known weight")

    def _of(self, measure: Measure, spread: float) -> Weight:
        amount = self.amount
        grams = measure.grams
        name = re.sub(r",? (NFS|any size|NS as to \w+)", "", measure.name)
        times = "" if amount.count == 1 or name.partition(",")[0] in MILLILITRES else " x"
        text = f"{amount.count:.4g}{times} {name}"
        return Weight(amount.count * grams, amount.low * grams / spread, amount.high * grams * spread, text)

    def _unclear(self, problem: str) -> InputError:
        known = [f"'1 {measure.name}'" for measure in self.measures if "yield" not in measure.words]
        others = f", or a measure such as {listing(known, 6)}" if known else ""
        said = self.amount.text.removesuffix(" each")
        food = f" of {self.food.name}" if self.food.name else ""
        return InputError(f"'{said}'{food} {problem}. Give a weight, such as '150 g'{others}.")

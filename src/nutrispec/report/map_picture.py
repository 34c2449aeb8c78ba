"""The picture of a nutrient map: a panel for each target, one for uncertainty and one for each pixel's outcome."""

import math
from contextlib import suppress

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from nutrispec.report.charts.axis import Axis
from nutrispec.report.charts.colours import AMOUNT, BLUE, DOUBT, GOLD, MISSING, Ramp, coloured
from nutrispec.trust import Verdict, Widened
from nutrispec.workflows import NutrientMap

# Sizes are in pixels.
_WIDTH = 520  # of a panel
_TALLEST = 800
_GAP = 30
_LINE = 30  # of text
_KEY = 16  # the height of a colour bar
_LETTERS = 20
_COLUMNS = 3
_INK = "#1c2430"
_FONTS = ("DejaVuSans.ttf", "arial.ttf", "Arial.ttf")  # Linux, Windows, macOS; Pillow's own lacks accents

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def map_picture(result: NutrientMap) -> Image.Image:
    font = _font()
    accepted = result.verdict == Verdict.ACCEPTED
    panels = []
    for name in [*result.model.panel.names, "uncertainty"]:
        title = name + " (withheld)" * (name in result.model.withheld)
        values = np.where(accepted, result.layers[name], np.nan)
        panels.append(_quantity(title, values, DOUBT if name == "uncertainty" else AMOUNT, font))
    panels.append(_outcomes(accepted, result.widened != Widened.NO, font))
    columns = 2 if len(panels) == 4 else min(len(panels), _COLUMNS)
    width, height = panels[0].size
    top = _LINE + _GAP
    sheet = Image.new("RGB", (columns * width, top + math.ceil(len(panels) / columns) * height), "white")
    heading = f"Values {result.model.panel.basis.text}. Grey: no value is given."
    ImageDraw.Draw(sheet).text((_GAP, _GAP // 2), heading, _INK, font)
    for number, panel in enumerate(panels):
        row, column = divmod(number, columns)
        sheet.paste(panel, (column * width, top + row * height))
    return sheet


def _font() -> Font:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, _LETTERS)
    return ImageFont.load_default(_LETTERS)


def _fitted(plane: np.ndarray) -> np.ndarray:
    """At the size of a panel. Each pixel is one of the map's own, never a blend."""
    zoom = min(_WIDTH / plane.shape[1], _TALLEST / plane.shape[0])
    picked = [(np.arange(max(int(size * zoom), _KEY)) + 0.5) for size in plane.shape]
    lines, samples = ((at * size / len(at)).astype(int) for at, size in zip(picked, plane.shape, strict=True))
    return plane[np.ix_(lines, samples)]


def _panel(title: str, pixels: np.ndarray, font: Font) -> tuple[Image.Image, int]:
    """The titled map, and the top of the room for its key."""
    key_top = _LINE + len(pixels) + _KEY
    panel = Image.new("RGB", (_WIDTH + 2 * _GAP, key_top + _KEY + _LINE + _GAP), "white")
    ImageDraw.Draw(panel).text((_GAP, 0), " ".join(title.split()), _INK, font)
    panel.paste(Image.fromarray(pixels), (_GAP, _LINE))
    return panel, key_top


def _quantity(title: str, values: np.ndarray, ramp: Ramp, font: Font) -> Image.Image:
    known = values[np.isfinite(values)]
    scale = Axis(title).fit(np.quantile(known, [0.01, 0.99]) if known.size else known)
    panel, top = _panel(title, coloured(_fitted(values), scale.start, scale.end, ramp), font)
    if known.size:
        bar = coloured(np.tile(np.arange(_WIDTH), (_KEY, 1)), 0, _WIDTH, ramp)
        panel.paste(Image.fromarray(bar), (_GAP, top))
        pen = ImageDraw.Draw(panel)
        for place, text in scale.ticks().items():
            across = _GAP + place / 100 * _WIDTH
            pen.line([(across, top + _KEY), (across, top + _KEY + 4)], _INK)
            pen.text((across, top + _KEY + 4), text, _INK, font, anchor="ma")
    return panel


def _outcomes(accepted: np.ndarray, widened: np.ndarray, font: Font) -> Image.Image:
    colours = {"ordinary": ImageColor.getrgb(BLUE), "widened": ImageColor.getrgb(GOLD), "rejected": MISSING}
    codes = np.where(accepted, widened, 2)
    panel, top = _panel("outcome", np.array(list(colours.values()), np.uint8)[_fitted(codes)], font)
    pen = ImageDraw.Draw(panel)
    step = _WIDTH // len(colours)
    for code, (name, colour) in enumerate(colours.items()):
        left = _GAP + code * step
        pen.rectangle([left, top, left + step - _KEY, top + _KEY], colour)
        pen.text((left, top + _KEY + 4), f"{name} {np.mean(codes == code):.0%}", _INK, font)
    return panel

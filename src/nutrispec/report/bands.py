"""The report of a band translator: its scores, and pictures of real, predicted and error."""

from pathlib import Path

import numpy as np

from nutrispec.imaging.translator import psnr, typical_and_worst
from nutrispec.report.charts.colours import GREYS, SIGNED, coloured
from nutrispec.report.charts.picture import Picture
from nutrispec.report.page import Section, write_page
from nutrispec.workflows import TranslatorTest


def write_band_report(test: TranslatorTest, path: str | Path) -> None:
    translator = test.translator
    about = (
        f"Method '{translator.method}', scored at {translator.size} x {translator.size} pixels. A predicted band "
        "is computed from the RGB photo. It is no measurement, and cannot show what the photo does not."
    )
    sections = [Section("Set-up", [about, *test.remarks])]
    write_page(path, "Band translator report", sections + (_results(test) if len(test.captures) else []))


def _results(test: TranslatorTest) -> list[Section]:
    legend = "Means over the test images: PSNR in dB, and SSIM up to 1. Higher is better."
    if "constant_psnr" in test.scores:
        legend += " 'Constant' is the band's training mean; 'pixel' is a quadratic in a pixel's own colour."
    greys = (
        "Below, each real and predicted image share one grey scale, stretched to the real one. In the picture of "
        "errors, red is too bright and blue too dark; its title gives the full colour, as a share of white."
    )
    return [Section("Scores", [legend, test.scores, greys])] + [
        Section(f"{test.translator.bands[band]:g} nm", _pictures(test, band, rows))
        for band, rows in enumerate(typical_and_worst(test.translator, test.captures))
    ]


def _pictures(test: TranslatorTest, band: int, rows: np.ndarray) -> list[Picture]:
    translator = test.translator
    shown = {"Typical": rows[0]} | ({"Worst": rows[1]} if rows[1] != rows[0] else {})
    pictures = []
    for kind, row in shown.items():
        pixels = test.captures.captures[row].read(translator.size, translator.bands)
        photo = (255 * pixels[:3].transpose(1, 2, 0).clip(0, 1)).round().astype(np.uint8)
        real = pixels[3 + band]
        predicted = translator.graph(pixels[None, :3])[0, band]
        darkest, brightest = np.quantile(real, (0.005, 0.995)) + np.array([-0.005, 0.005])
        reach = (brightest - darkest) / 2
        pictures += [
            Picture(f"{kind}: {test.captures.ids[row]}", photo),
            Picture("Real", coloured(real, darkest, brightest, GREYS)),
            Picture(
                f"Predicted, {psnr(real, predicted):.1f} dB", coloured(predicted, darkest, brightest, GREYS)
            ),
            Picture(f"Error, ±{reach:.2g}", coloured(predicted - real, -reach, reach, SIGNED)),
        ]
    return pictures

"""The report of a band translator: its scores, and pictures of real, predicted and error."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from nutrispec.imaging.translator.quality import psnr
from nutrispec.imaging.translator.scores import typical_and_worst
from nutrispec.report.page import Section, new_figure, write_page
from nutrispec.workflows.bands import TranslatorTest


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
    greys = "Below, each row's real and predicted images share one grey scale, stretched to the real one."
    return [Section("Scores", [legend, test.scores, greys])] + [
        Section(f"{test.translator.bands[band]:g} nm", [_pictures(test, band, rows)])
        for band, rows in enumerate(typical_and_worst(test.translator, test.captures))
    ]


def _pictures(test: TranslatorTest, band: int, rows: np.ndarray) -> Figure:
    translator = test.translator
    shown = {"Typical": rows[0]} | ({"Worst": rows[1]} if rows[1] != rows[0] else {})
    figure, axes = new_figure(len(shown), 4, width=2.6, height=2.4)
    for panels, (kind, row) in zip(axes, shown.items(), strict=True):
        pixels = test.captures.captures[row].read(translator.size, translator.bands)
        real = pixels[3 + band]
        predicted = translator.graph(pixels[None, :3])[0, band]
        panels[0].imshow(pixels[:3].transpose(1, 2, 0).clip(0, 1))
        darkest, brightest = np.quantile(real, (0.005, 0.995)) + np.array([-0.005, 0.005])
        for panel, plane in zip(panels[1:3], (real, predicted), strict=True):
            panel.imshow(plane, cmap="gray", vmin=darkest, vmax=brightest)
        reach = (brightest - darkest) / 2
        error = panels[3].imshow(predicted - real, cmap="RdBu_r", vmin=-reach, vmax=reach)
        figure.colorbar(error, ax=panels[3], shrink=0.8, extend="both", label="share of white")
        name = test.captures.ids[row][-24:]
        titles = f"{kind}: {name}", "Real", f"Predicted, {psnr(real, predicted):.1f} dB", "Predicted - real"
        for panel, title in zip(panels, titles, strict=True):
            panel.set_title(title, fontsize=9)
            panel.set_axis_off()
    return figure

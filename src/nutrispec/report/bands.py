"""The report of a band translator: its scores, and pictures of real, predicted and error."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from nutrispec.imaging.quality import psnr
from nutrispec.imaging.translator_scores import typical_and_worst
from nutrispec.report.page import Section, new_figure, write_page
from nutrispec.workflows.bands import TranslatorTest

_ERROR_RANGE = 0.25  # of white; one scale for all pictures


def write_band_report(test: TranslatorTest, path: str | Path) -> None:
    translator = test.translator
    about = (
        f"Method '{translator.method}', scored at {translator.size} x {translator.size} pixels. A predicted band "
        "is computed from the RGB photo. It is no measurement, and cannot show what the photo does not."
    )
    legend = "Means over the test images: PSNR in dB, and SSIM up to 1. Higher is better."
    if "constant_psnr" in test.scores:
        legend += (
            " 'Constant' is the band's training mean; 'pixel' is a quadratic in each pixel's own colour."
        )
    sections = [Section("Set-up", [about, *test.remarks]), Section("Scores", [legend, test.scores])]
    for band, rows in enumerate(typical_and_worst(translator, test.captures)):
        sections.append(Section(f"{translator.bands[band]:g} nm", [_pictures(test, band, rows)]))
    write_page(path, "Band translator report", sections)


def _pictures(test: TranslatorTest, band: int, rows: np.ndarray) -> Figure:
    translator = test.translator
    shown = {"Typical": rows[0]} | ({"Worst": rows[1]} if rows[1] != rows[0] else {})
    figure, axes = new_figure(len(shown), 4, width=2.3, height=2.3)
    for panels, (kind, row) in zip(axes, shown.items(), strict=True):
        pixels = test.captures.captures[row].read(translator.size, translator.bands)
        real, predicted = pixels[3 + band], translator.graph(pixels[None, :3])[0, band]
        panels[0].imshow(pixels[:3].transpose(1, 2, 0).clip(0, 1))
        for panel, plane in zip(panels[1:3], (real, predicted), strict=True):
            panel.imshow(plane, cmap="gray", vmin=0, vmax=1)
        error = panels[3].imshow(predicted - real, cmap="RdBu_r", vmin=-_ERROR_RANGE, vmax=_ERROR_RANGE)
        name = test.captures.ids[row][-24:]
        titles = f"{kind}: {name}", "Real", f"Predicted, {psnr(real, predicted):.1f} dB", "Predicted - real"
        for panel, title in zip(panels, titles, strict=True):
            panel.set_title(title, fontsize=9)
            panel.set_axis_off()
    figure.colorbar(error, ax=axes, shrink=0.8, extend="both", label="share of white")
    return figure

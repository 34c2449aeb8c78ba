"""Pixels as a figure of a report."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

import numpy as np


@dataclass(frozen=True, eq=False)
class Picture:
    title: str
    pixels: np.ndarray  # (lines, samples, 3), 8-bit RGB

    def element(self) -> Element:
        from PIL import Image

        png = io.BytesIO()
        Image.fromarray(self.pixels).save(png, format="png")
        figure = Element("figure", {"class": "picture"})
        SubElement(figure, "figcaption").text = self.title
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        SubElement(figure, "img", alt=self.title, src=source)
        return figure

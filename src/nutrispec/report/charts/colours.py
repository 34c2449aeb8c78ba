"""The colours of charts and pictures."""

import numpy as np

BLUE = "#1f6fb2"
ORANGE = "#d9541e"
GOLD = "#d9a400"
GREY = "#8a9099"
SERIES = (BLUE, ORANGE, "#009e73", GOLD, "#b05fa8", "#56b4e9", "#7a4b22", "#222b38")  # for named groups

# Evenly spaced RGB stops. The first two follow viridis and magma (Smith and van der Walt, CC0).
AMOUNT = ((68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37))
DOUBT = ((0, 0, 4), (81, 18, 124), (183, 55, 121), (252, 137, 97), (252, 253, 191))
SIGNED = ((5, 48, 97), (107, 172, 209), (247, 247, 247), (228, 128, 102), (103, 0, 31))
GREYS = ((0, 0, 0), (255, 255, 255))
MISSING = (212, 215, 219)

Ramp = tuple[tuple[int, int, int], ...]


def coloured(values: np.ndarray, low: float, high: float, ramp: Ramp) -> np.ndarray:
    """8-bit RGB on a new last axis. Values past `low` and `high` take the end colours, and NaN is pale grey."""
    shares = (values - low) / (high - low or 1)
    stops = np.linspace(0, 1, len(ramp))
    channels = np.stack([np.interp(shares, stops, channel) for channel in np.transpose(ramp)], axis=-1)
    return np.where(np.isnan(channels), MISSING, channels).round().astype(np.uint8)

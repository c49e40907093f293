"""Saving the manual's pictures."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from tests.support.needs import ROOT


def save(image, name):
    """With a palette of the commonest colours, which makes the file a third of the size."""
    colors, counts = np.unique(np.frombuffer(image.constBits(), np.uint32), return_counts=True)
    palette = colors[np.argsort(-counts)[:256]].tolist()
    small = image.convertToFormat(QImage.Format.Format_Indexed8, palette, Qt.ImageConversionFlag.ThresholdDither)
    small.save(str(ROOT / "docs" / "images" / f"{name}.png"), quality=0)

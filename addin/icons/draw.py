"""Draw each icon's SVG as the PNG that the ribbon needs: python addin/icons/draw.py"""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

SIZE = 64
"""Twice a large button's 32 pixels, for high-DPI screens."""

for source in Path(__file__).parent.glob("*.svg"):
    reader = QImageReader(str(source))
    reader.setScaledSize(QSize(SIZE, SIZE))
    if not reader.read().save(str(source.with_suffix(".png"))):
        raise SystemExit(f"{source.name}: {reader.errorString()}")

"""Draw each icon's SVG as the PNG that the ribbon needs, and the installer's pictures: python addin/icons/draw.py"""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QImage, QImageReader, QPainter

from xlmine.sheets.theme import NAVY

HERE = Path(__file__).resolve().parent
LOGO = HERE.parents[1] / "xlmine" / "wizards" / "icons" / "xlmine.svg"
SIZE = 64
"""Twice a large button's 32 pixels, for high-DPI screens."""


def drawn(source: Path, size: int) -> QImage:
    reader = QImageReader(str(source))
    reader.setScaledSize(QSize(size, size))
    if (image := reader.read()).isNull():
        raise SystemExit(f"{source.name}: {reader.errorString()}")
    return image


for source in HERE.glob("*.svg"):
    drawn(source, SIZE).save(str(source.with_suffix(".png")))

drawn(LOGO, SIZE).save(str(HERE.parent / "setup" / "xlmine.ico"))
side = QImage(164, 314, QImage.Format.Format_RGB32)
side.fill(QColor(NAVY))
with QPainter(side) as painter:
    painter.drawImage(18, 24, drawn(LOGO, 128))
side.convertToFormat(QImage.Format.Format_Indexed8).save(str(HERE.parent / "setup" / "side.bmp"))

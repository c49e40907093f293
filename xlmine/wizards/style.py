"""The look of every window, in the colours of the sheets."""

from pathlib import Path

from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from xlmine.sheets.theme import BLUE, GREY, INK, MUTED, NAVY, ORANGE, PALE, RULE, WARNING, WHITE, tint

ICONS = Path(__file__).resolve().parent / "icons"
RED = "#A4262C"
GREEN = "#0B6A4F"
_EDGE = tint(GREY, 0.75)
_PICKED = tint(BLUE, 0.13)


def _icon(name: str) -> str:
    return f'url("{(ICONS / name).as_posix()}.svg")'


def _sheet(family: str, points: float) -> str:
    """Lists and tables are given the font by name, since Windows has another for them."""
    return f"""
    QAbstractItemView, QMenu {{ font-family: "{family}"; font-size: {points}pt; }}
    #side {{ background: {NAVY}; }}
    #side QLabel {{ color: {tint(NAVY, 0.3)}; }}
    #side QLabel[role=title] {{ color: {WHITE}; }}
    #side QPushButton {{
        background: none; border: none; border-left: 3px solid transparent; border-radius: 0;
        color: {WHITE}; text-align: left; padding: 9px 8px 9px 19px; min-width: 0;
    }}
    #side QPushButton:hover {{ background: {tint(NAVY, 0.94)}; }}
    #side QPushButton:disabled {{ color: {tint(NAVY, 0.42)}; }}
    #side QPushButton:checked {{
        background: {tint(NAVY, 0.88)}; border-color: {ORANGE}; color: {WHITE}; font-weight: 600;
    }}
    #foot {{ background: {PALE}; border-top: 1px solid {RULE}; }}

    QLabel[role=title] {{ font-size: {points * 1.6}pt; font-weight: 600; color: {NAVY}; }}
    QLabel[role=section] {{ font-size: {points * 1.1}pt; font-weight: 600; color: {NAVY}; }}
    QLabel[role=note] {{ color: {MUTED}; }}
    QLabel[role=note]:disabled, QLabel[role=section]:disabled {{ color: {GREY}; }}
    *[role=error], *[role=warning], *[role=good], *[role=info] {{ padding: 8px 10px; border-left: 3px solid; }}
    *[role=error] {{ color: {RED}; background: {tint(RED, 0.08)}; border-color: {RED}; }}
    *[role=warning] {{ color: {WARNING.color}; background: {WARNING.fill}; border-color: {ORANGE}; }}
    *[role=good] {{ color: {GREEN}; background: {tint(GREEN, 0.08)}; border-color: {GREEN}; }}
    *[role=info] {{ background: {PALE}; border-color: {GREY}; }}

    QPushButton {{
        background: {WHITE}; border: 1px solid {_EDGE}; border-radius: 4px; padding: 5px 14px; min-width: 56px;
        outline: none;
    }}
    QPushButton:hover {{ background: {tint(BLUE, 0.06)}; }}
    QPushButton:pressed {{ background: {_PICKED}; }}
    QPushButton[role=main] {{ background: {BLUE}; border-color: {BLUE}; color: {WHITE}; font-weight: 600; }}
    QPushButton[role=main]:hover {{ background: {NAVY}; }}
    QPushButton:focus {{ border: 2px solid {NAVY}; padding: 4px 13px; }}
    QPushButton[role=tile] {{ border-color: {RULE}; }}
    QPushButton[role=tile]:hover, QPushButton[role=tile]:focus {{ border-color: {BLUE}; }}
    QPushButton::menu-indicator {{ image: {_icon("down")}; subcontrol-position: right center; right: 2px; }}
    QPushButton:disabled {{ background: {PALE}; border-color: {RULE}; color: {GREY}; }}

    QLineEdit, QComboBox, QSpinBox {{
        background: {WHITE}; border: 1px solid {_EDGE}; border-radius: 4px; padding: 4px 6px; min-height: 18px;
    }}
    QLineEdit:focus, QComboBox:focus, QSpinBox:focus {{ border-color: {BLUE}; }}
    QLineEdit:disabled, QComboBox:disabled, QSpinBox:disabled {{ background: {PALE}; border-color: {RULE}; }}
    QComboBox QLineEdit {{ border: none; padding: 0; }}
    QComboBox {{ combobox-popup: 0; padding-left: 8px; }}
    QComboBox::drop-down {{ border: none; width: 24px; }}
    QComboBox::down-arrow, QSpinBox::down-arrow {{ image: {_icon("down")}; width: 14px; height: 14px; }}
    QSpinBox::up-arrow {{ image: {_icon("up")}; width: 14px; height: 14px; }}
    QSpinBox::up-button, QSpinBox::down-button {{ border: none; width: 22px; }}
    QTableView QComboBox, QTableView QLineEdit {{ border-color: transparent; border-radius: 0; }}
    QTableView QComboBox {{ background: transparent; padding: 2px; }}
    QTableView QComboBox:hover, QTableView QComboBox:focus {{ border-color: {BLUE}; }}
    QAbstractScrollArea::corner {{ background: {WHITE}; border: none; }}

    QCheckBox, QRadioButton {{ spacing: 8px; padding: 2px 0; }}
    QCheckBox::indicator, QRadioButton::indicator, QAbstractItemView::indicator {{
        width: 14px; height: 14px; background: {WHITE}; border: 1px solid {GREY}; border-radius: 3px;
    }}
    QRadioButton::indicator {{ border-radius: 8px; }}
    QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{
        background: {BLUE}; border-color: {BLUE}; image: {_icon("tick")};
    }}
    QRadioButton::indicator:checked {{ background: {BLUE}; border-color: {BLUE}; image: {_icon("dot")}; }}
    QCheckBox::indicator:disabled, QRadioButton::indicator:disabled, QAbstractItemView::indicator:disabled {{
        background: {RULE}; border-color: {RULE};
    }}

    QTableView, QListView, QPlainTextEdit {{ border: 1px solid {RULE}; gridline-color: {tint(RULE, 0.6)}; }}
    QTableView:focus, QListView:focus, QPlainTextEdit:focus {{ border-color: {BLUE}; }}
    QTableView, QListView {{ outline: none; selection-background-color: {_PICKED}; selection-color: {INK}; }}
    QTableView::item {{ padding: 0 5px; }}
    QListView::item {{ padding: 5px 6px; }}
    QListView::item:selected, QTableView::item:selected {{ background: {_PICKED}; color: {INK}; }}
    QHeaderView {{ background: {PALE}; }}
    QHeaderView::section, QTableCornerButton::section {{
        background: {PALE}; color: {NAVY}; border: none; border-bottom: 1px solid {RULE}; padding: 5px 8px;
    }}
    QHeaderView::section:horizontal {{ font-weight: 600; }}
    QHeaderView::section:vertical {{ color: {MUTED}; padding: 0 8px; border-color: {tint(RULE, 0.6)}; }}

    QTabWidget::pane {{ border: none; border-top: 1px solid {RULE}; top: -1px; }}
    QTabBar::tab {{ padding: 7px 12px; color: {MUTED}; border-bottom: 2px solid transparent; }}
    QTabBar::tab:selected {{ color: {NAVY}; border-color: {BLUE}; }}
    QProgressBar {{ background: {RULE}; border: none; border-radius: 2px; max-height: 5px; }}
    QProgressBar::chunk {{ background: {BLUE}; border-radius: 2px; }}
    QScrollBar {{ background: {WHITE}; }}
    QScrollBar:vertical {{ width: 12px; }}
    QScrollBar:horizontal {{ height: 12px; }}
    QScrollBar::handle {{ background: {_EDGE}; border-radius: 3px; margin: 3px; }}
    QScrollBar::handle:vertical {{ min-height: 28px; }}
    QScrollBar::handle:horizontal {{ min-width: 28px; }}
    QScrollBar::handle:hover {{ background: {MUTED}; }}
    QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
    QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
    """


def fixed_font() -> QFont:
    font = QFont(["Consolas", "Menlo", "DejaVu Sans Mono"])
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF() * 0.92)
    return font


def apply(application: QApplication) -> None:
    """The system's font and our light colours, which stay readable beside Excel whatever the system's theme."""
    application.setStyle("Fusion")
    role = QPalette.ColorRole
    palette = QPalette(QColor(PALE), QColor(WHITE))
    colors = {role.Highlight: BLUE, role.HighlightedText: WHITE, role.PlaceholderText: MUTED, role.Base: WHITE}
    for part, color in colors.items():
        palette.setColor(part, QColor(color))
    for part in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(part, QColor(INK))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(GREY))
    application.setPalette(palette)
    font = QFont(application.font())
    font.setPointSizeF(max(font.pointSizeF(), 9.5))
    application.setFont(font)
    application.setStyleSheet(_sheet(font.family(), font.pointSizeF()))
    application.setWindowIcon(QIcon(str(ICONS / "xlmine.svg")))

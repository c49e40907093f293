"""Controls generated from an algorithm's declared options, on a tab for each group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QTabWidget, QWidget

from xlmine.errors import XlmineError
from xlmine.options import Option
from xlmine.wizards.editors import CostEditor, ParentsEditor
from xlmine.wizards.widgets import Choice, Text, TextBox, caption, column, number_text, row, scrolling, tip

_WIDTH = 170
_NARROW = 80
_LAST_GROUPS = ("Decision", "Preparation", "General")
"""The tabs that all algorithms share stand after an algorithm's own."""


class _Switch(QCheckBox):
    def given(self) -> bool:
        return self.isChecked()

    def set_given(self, value: Any) -> None:
        self.setChecked(bool(value))


class _Listed(Choice):
    def __init__(self, option: Option) -> None:
        labels: dict[Any, str] = {name: name for name in option.choices} or {True: "yes", False: "no"}
        super().__init__({None: _unset(option), **labels} if option.default is None else labels, characters=8)
        self.setFixedWidth(_WIDTH)

    def given(self) -> Any:
        return self.value

    def set_given(self, value: Any) -> None:
        self.pick(value)


class _Typed(TextBox):
    def __init__(self, option: Option) -> None:
        super().__init__(prompt=_written(option.default) or _unset(option), width=_WIDTH)
        self._number = option.type in (int, float)

    def given(self) -> str | None:
        return (number_text(self.text()) if self._number else self.text().strip()) or None

    def set_given(self, value: Any) -> None:
        self.setText(_written(value))


def _unset(option: Option) -> str:
    """What an option without a value means."""
    return "automatic" if "automatic" in option.help.lower() else "not set"


def _written(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_written, value))
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


Control = _Switch | _Listed | _Typed | CostEditor | ParentsEditor


class _Controls:
    """A control for each declared option."""

    declared: Mapping[str, Option]
    controls: dict[str, Control]

    def given(self) -> dict[str, Any]:
        """What the controls hold, unchecked."""
        return {name: control.given() for name, control in self.controls.items()}

    def show_values(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self.controls[name].set_given(value)

    def values(self) -> dict[str, Any]:
        """The checked values that differ from the defaults. A faulty control is brought into view."""
        values = {}
        for name, control in self.controls.items():
            option = self.declared[name]
            try:
                if isinstance(control, CostEditor | ParentsEditor):
                    control.check()
                value = replace(option, name=f'"{option.label}"').check(control.given())
            except XlmineError:
                self._reveal(option)
                control.setFocus(Qt.FocusReason.TabFocusReason)
                raise
            if value != option.default:
                values[name] = value
        return values

    def _reveal(self, option: Option) -> None:
        """For controls that may be out of sight."""


class OptionsForm(QTabWidget, _Controls):
    def __init__(self, declared: Mapping[str, Option], classes: Sequence[str] = (), inputs: Sequence[str] = ()) -> None:
        super().__init__()
        self.setAccessibleName("Options")
        self.declared = declared
        self.controls = {}
        groups = dict.fromkeys(map(_group, declared.values()))
        self._groups = sorted(groups, key=lambda group: _LAST_GROUPS.index(group) if group in _LAST_GROUPS else -1)
        for group in self._groups:
            tab = column(spacing=14)
            tab.setContentsMargins(0, 12, 8, 0)
            for option in declared.values():
                if _group(option) == group:
                    self.controls[option.name] = _control(option, classes, inputs)
                    tab.addLayout(_line(option, self.controls[option.name]), 1000 * (option.name == "parents"))
            tab.addStretch(1)
            self.addTab(scrolling(tab), group)
        self.show_values({name: option.default for name, option in declared.items()})

    def _reveal(self, option: Option) -> None:
        self.setCurrentIndex(self._groups.index(_group(option)))
        self.currentWidget().ensureWidgetVisible(self.controls[option.name])  # type: ignore[attr-defined]


class OptionsRow(QWidget, _Controls):
    """A few typed options side by side, for a page that needs its room. Their help is in tool tips."""

    def __init__(self, declared: Mapping[str, Option]) -> None:
        super().__init__()
        self.declared, self.controls = declared, {}
        named = []
        for name, option in declared.items():
            control = self.controls[name] = _Typed(option)
            label = caption(option.label, control)
            control.setFixedWidth(max(label.sizeHint().width(), _NARROW))
            control.setToolTip(tip(option.help))
            control.setAccessibleDescription(option.help)
            named.append(column(label, control, spacing=3))
        self.setLayout(row(*named))


def _group(option: Option) -> str:
    return option.label if option.name == "parents" else option.group or "Options"


def _control(option: Option, classes: Sequence[str], inputs: Sequence[str]) -> Control:
    if option.name == "costs" and classes:
        return CostEditor(classes)
    if option.name == "parents" and inputs:
        return ParentsEditor(inputs)
    if option.type is bool and option.default is not None:
        return _Switch(option.label)
    return _Listed(option) if option.choices or option.type is bool else _Typed(option)


def _line(option: Option, control: Control) -> QBoxLayout:
    """The control under its name, and its help beside them."""
    if isinstance(control, ParentsEditor):
        return column(control)
    if isinstance(control, CostEditor):
        return column(caption(option.label, control), control, spacing=3)
    if isinstance(control, _Switch):
        control.setMinimumWidth(max(_WIDTH, control.sizeHint().width()))
        named = column(control)
    else:
        name = caption(option.label, control)
        name.setWordWrap(True)
        name.setFixedWidth(_WIDTH)
        named = column(name, control, spacing=3)
    control.setAccessibleDescription(option.help)
    explanation = Text(option.help, "note")
    explanation.setAlignment(Qt.AlignmentFlag.AlignTop)
    line = row(named, explanation, spacing=16)
    line.setAlignment(named, Qt.AlignmentFlag.AlignTop)
    line.setStretch(1, 1)
    return line

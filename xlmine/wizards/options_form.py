"""Controls generated from an algorithm's declared options, on a tab for each group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QTabWidget

from xlmine.errors import XlmineError
from xlmine.options import Option
from xlmine.wizards.editors import CostEditor, ParentsEditor
from xlmine.wizards.widgets import Choice, Entry, Text, caption, number_text, scrolling

_WIDTH = 150
_TOP = Qt.AlignmentFlag.AlignTop


class _Switch(QCheckBox):
    def given(self) -> bool:
        return self.isChecked()

    def set_given(self, value: Any) -> None:
        self.setChecked(bool(value))


class _Listed(Choice):
    def __init__(self, option: Option) -> None:
        labels: dict[Any, str] = {name: name for name in option.choices} or {True: "yes", False: "no"}
        super().__init__({None: "default", **labels} if option.default is None else labels, characters=8)
        self.setFixedWidth(_WIDTH)

    def given(self) -> Any:
        return self.value

    def set_given(self, value: Any) -> None:
        self.pick(value)


class _Typed(Entry):
    def __init__(self, option: Option) -> None:
        super().__init__(prompt="not set" if option.default is None else _written(option.default), width=_WIDTH)
        self._number = option.type in (int, float)

    def given(self) -> str | None:
        return (number_text(self.text()) if self._number else self.text().strip()) or None

    def set_given(self, value: Any) -> None:
        self.setText(_written(value))


def _written(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_written, value))
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


Control = _Switch | _Listed | _Typed | CostEditor | ParentsEditor


class OptionsForm(QTabWidget):
    def __init__(self, declared: Mapping[str, Option], classes: Sequence[str] = (), inputs: Sequence[str] = ()) -> None:
        super().__init__()
        self.setAccessibleName("Options")
        self.declared = declared
        self.controls: dict[str, Control] = {}
        self._groups = list(dict.fromkeys(option.group for option in declared.values()))
        self._groups.sort(key=lambda group: group == "General")
        for group in self._groups:
            grid = QGridLayout()
            grid.setContentsMargins(0, 12, 8, 0)
            grid.setHorizontalSpacing(12)
            grid.setVerticalSpacing(10)
            grid.setColumnStretch(2, 1)
            for option in declared.values():
                if option.group == group:
                    self.controls[option.name] = _control(option, classes, inputs)
                    _place(grid, option, self.controls[option.name])
            grid.setRowStretch(grid.rowCount(), 1)
            self.addTab(scrolling(grid), group or "Options")
        self.show_values({name: option.default for name, option in declared.items()})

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
                self.setCurrentIndex(self._groups.index(option.group))
                self.currentWidget().ensureWidgetVisible(control)  # type: ignore[attr-defined]
                control.setFocus(Qt.FocusReason.TabFocusReason)
                raise
            if value != option.default:
                values[name] = value
        return values


def _control(option: Option, classes: Sequence[str], inputs: Sequence[str]) -> Control:
    if option.name == "costs" and classes:
        return CostEditor(classes)
    if option.name == "parents" and inputs:
        return ParentsEditor(inputs)
    if option.type is bool and option.default is not None:
        return _Switch()
    return _Listed(option) if option.choices or option.type is bool else _Typed(option)


def _place(grid: QGridLayout, option: Option, control: Control) -> None:
    line, name = grid.rowCount(), caption(option.label, control)
    if isinstance(control, CostEditor | ParentsEditor):
        grid.addWidget(name, line, 0, _TOP)
        grid.addWidget(control, line, 1, 1, 2)
    else:
        name.setMinimumHeight(control.sizeHint().height())
        explanation = Text(option.help, "note")
        explanation.setAlignment(_TOP)
        control.setAccessibleDescription(option.help)
        grid.addWidget(name, line, 0, _TOP)
        grid.addWidget(control, line, 1, _TOP)
        grid.addWidget(explanation, line, 2)
    name.setWordWrap(True)
    name.setFixedWidth(130)

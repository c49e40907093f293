"""The models that a workbook holds, and the sheets that belong to each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from typing import Any

from xlmine.data.area import Area
from xlmine.data.table import Table
from xlmine.errors import XlmineError, find, fold
from xlmine.models.model import Model
from xlmine.reports.models import index as model_index
from xlmine.reports.models.index import Entry
from xlmine.sheets import layout, theme
from xlmine.sheets.sheet import Sheet
from xlmine.workbook.interface import Changes, NewSheet, NewText, Readable
from xlmine.workbook.store import inputs as store_inputs
from xlmine.workbook.store import names
from xlmine.workbook.store.cells import MAX_CELLS, parse_model, to_cells
from xlmine.workbook.store.provenance import Provenance
from xlmine.workbook.store.record import NewerError, Record

__all__ = ["Entry", "Store", "Stored", "parse_model"]

_CORNER = Area.cell(0, 0)


@dataclass(frozen=True)
class Stored:
    entry: Entry
    model: Model
    recipe: dict[str, Any]
    note: str | None = None
    """Says which model was taken, when the user named none and there are several."""


@dataclass
class _Slot:
    record: Record
    model_cells: list[Any] = field(default_factory=list)
    record_cells: list[Any] = field(default_factory=list)
    problem: XlmineError | None = None
    """Why its record cannot be read. Its cells are then carried along as they are."""
    aliases: list[str] = field(default_factory=list)
    """Other names that the user has given to the model's cells."""


class Store:
    """It serves one task: each method's changes take account of the earlier ones, and are applied together."""

    def __init__(self, book: Readable) -> None:
        self._book = book
        self._sheets = list(book.sheet_names())
        self._defined = dict(book.defined_names())
        self._marked = names.marked_sheets(self._defined, self._sheets)
        self._slots = self._read_slots()

    def entries(self) -> list[Entry]:
        """In the order of the Models sheet."""
        return [self._entry(slot) for slot in self._slots.values()]

    def entry(self, name: str | None = None) -> Entry:
        """The model of this name, or of this name in formulas. None: the newest."""
        return self._entry(self._slots[self._find(name)])

    def has(self, name: str) -> bool:
        return self._key(name) is not None

    def load(self, name: str | None = None) -> Stored:
        slot = self._slots[self._find(name)]
        try:
            if slot.problem:
                raise slot.problem
            model = parse_model(slot.model_cells)
        except XlmineError as error:
            raise XlmineError(f'Model "{slot.record.name}" in "{self._book.name}" cannot be used. {error}') from None
        guessed = name is None and len(self._slots) > 1
        note = f'Used "{slot.record.name}", the newest of {len(self._slots)} models. You can name another (--model).'
        return Stored(self._entry(slot), model, slot.record.recipe, note if guessed else None)

    def recipe(self, name: str) -> dict[str, Any]:
        """How a model was made. It can be read even where the model itself is damaged."""
        return self._slots[self._find(name)].record.recipe

    def free_name(self, base: str) -> str:
        candidates = (base + f" {number}" * (number > 1) for number in count(1))
        return next(name for name in candidates if not self.has(name))

    def default_name(self, base: str, table: Table) -> str:
        """`base`, or that with a number: the first that is free or belongs to a model of this same table."""
        candidates = (f"{base} {number}" if number > 1 else base for number in count(1))
        on_sheet = f"{table.sheet}!"
        return next(n for n in candidates if not self.has(n) or (self.entry(n).source or "").startswith(on_sheet))

    def defined_name(self, name: str) -> str:
        """What formulas call this model, or will once it is saved. A name whose cells are gone is free again."""
        if key := self._key(name):
            return self._slots[key].record.defined_name
        taken = [each for each, reference in self._defined.items() if "#REF!" not in reference]
        taken += [slot.record.defined_name for slot in self._slots.values()]
        return names.formula_name(name, [*taken, *(table.name for table in self._book.tables())])

    def edited_inputs(self, name: str) -> dict[str, dict[str, Any]]:
        """Role -> input key -> what the user has put there, on the sheets of this model if it exists."""
        if not (key := self._key(name)):
            return {}
        record, existing = self._slots[key].record, self._book.sheet_names()
        return {
            role: store_inputs.edited(self._book, sheet, record.sheets[role]["inputs"])
            for role, sheet in self._owned(record).items()
            if sheet in existing
        }

    def save(
        self,
        name: str,
        model: Model,
        sheets: Sequence[Sheet],
        recipe: dict[str, Any],
        trained: datetime | None = None,
        provenance: Provenance | None = None,
    ) -> Changes:
        """Store a model with its sheets, in place of any of that name."""
        name, cells = _checked(name), to_cells(model.to_json())
        if not (key := self._key(name)):
            record = Record(name, self.defined_name(name), self._free_number(sheets))
            self._slots[key := names.token()] = _Slot(record)
        slot = self._slots[key]
        self._refuse_newer()
        target = getattr(model, "target", None)
        slot.model_cells, slot.problem = cells, None
        slot.record = replace(
            slot.record,
            name=name,
            task=model.task,
            algorithm=model.algorithm,
            target=target and target.name,
            rows=int(model.trained_on),
            trained=(trained or datetime.now()).astimezone().isoformat(timespec="seconds"),
            sequence=max(each.record.sequence for each in self._slots.values()) + 1,
            recipe={**{k: v for k, v in slot.record.recipe.items() if k == "scoring"}, **recipe},
        )
        dropped = self._drop(slot.record, set(slot.record.sheets) - {sheet.role for sheet in sheets})
        return self._with_index(dropped + self._own(slot.record, sheets))

    def attach(self, model_name: str, sheets: Sequence[Sheet]) -> Changes:
        """More sheets for a model, in place of any with the same roles."""
        return self._with_index(self._own(self._sound(model_name), sheets))

    def add(self, sheets: Sequence[Sheet]) -> Changes:
        """Results that belong to no model, under the first number that is free for them all."""
        number = next(number for number in count(1) if self._fits(sheets, number))
        links = {sheet.role: self._claim(sheet.role, number) for sheet in sheets}
        markers = {self._mark(links[sheet.role], sheet.is_data): _CORNER.on(links[sheet.role]) for sheet in sheets}
        added = [NewSheet(links[sheet.role], sheet, theme.GREY, links) for sheet in sheets]
        return Changes(added, names=self._stale() | markers, activate=added[0].name if added else None)

    def remember(self, name: str, key: str, value: Any, table: Table | None = None) -> Changes:
        record = self._sound(name)
        record.recipe = {**record.recipe, key: value}
        return self._with_index(Changes())

    def rename(self, name: str, new_name: str) -> Changes:
        """Its name in formulas stays, so that none breaks."""
        record, new_name = self._sound(name), _checked(new_name)
        if (other := self._key(new_name)) and self._slots[other].record is not record:
            raise XlmineError(f'There is already a model "{new_name}". Choose another name, or delete that one first.')
        titles = []
        for sheet in self._owned(record).values():
            title = store_inputs.grid_value(self._book.cells(sheet, Area.cell(0, layout.LEFT)), 0, layout.LEFT)
            if isinstance(title, str) and (
                mentions := list(re.finditer(rf"(?<!\w){re.escape(record.name)}(?!\w)", title))
            ):
                start, end = mentions[-1].span()
                titles.append(NewText(sheet, 0, layout.LEFT, title[:start] + new_name + title[end:]))
        record.name = new_name
        return self._with_index(Changes(texts=titles))

    def delete(self, name: str) -> Changes:
        key = self._find(name)
        self._refuse_newer()
        slot = self._slots.pop(key)
        own = [names.ABOUT + key, names.MODEL + key, slot.record.defined_name, *slot.aliases]
        for each in own:
            self._defined.pop(each, None)
        return self._with_index(self._drop(slot.record, list(slot.record.sheets)) + Changes(names=dict.fromkeys(own)))

    def _read_slots(self) -> dict[str, _Slot]:
        stored = (names.ABOUT, names.MODEL)
        places = {name: names.pointed_at(self._defined[name]) for name in self._marked if name.startswith(stored)}
        areas = {name: place[1] for name, place in places.items() if place and place[1]}
        columns: dict[str, list[Any]] = {}
        for sheet in {self._marked[name] for name in areas}:
            here = {name: area for name, area in areas.items() if self._marked[name] == sheet}
            rows = {name: range(area.top, area.bottom + 1)[: 2 * MAX_CELLS] for name, area in here.items()}
            lefts = [area.left for area in here.values()]
            top, bottom = min(each[0] for each in rows.values()), max(each[-1] for each in rows.values())
            grid = self._book.cells(sheet, Area(top, min(lefts), bottom, max(lefts)))
            for name, area in here.items():
                columns[name] = [store_inputs.grid_value(grid, row, area.left) for row in rows[name]]
        ordered = sorted(places, key=lambda name: areas.get(name, _CORNER).left)
        keys = dict.fromkeys(name.rpartition("_")[2] for name in ordered)
        return {key: self._read_slot(key, columns) for key in keys}

    def _read_slot(self, key: str, columns: dict[str, list[Any]]) -> _Slot:
        place = names.pointed_at(self._defined.get(names.MODEL + key))
        visible = {name: each for name, each in self._defined.items() if not name.startswith(names.PREFIX)}
        aliases = [name for name, each in visible.items() if place and place[1] and names.pointed_at(each) == place]
        cells, problem = columns.get(names.ABOUT + key, []), None
        try:
            record = Record.from_cells(cells)
        except XlmineError as error:
            called = aliases[0] if aliases else f"Damaged_{key}_model"
            record, problem = Record(called.removesuffix("_model").replace("_", " ").strip(), called), error
        if record.defined_name not in aliases:
            # The user has renamed it in the Name Manager, or deleted it and perhaps used the name for something else.
            in_use = [name for name, each in visible.items() if "#REF!" not in each]
            if aliases or record.defined_name in in_use:
                record.defined_name = aliases[0] if aliases else names.formula_name(record.name, in_use)
        return _Slot(record, columns.get(names.MODEL + key, []), cells, problem, aliases)

    def _key(self, name: str) -> str | None:
        return next((key for key, slot in self._slots.items() if fold(slot.record.name) == fold(_tidy(name))), None)

    def _find(self, name: str | None) -> str:
        if not self._slots:
            wanted = f' "{name}", nor any other' if name else ""
            raise XlmineError(
                f'"{self._book.name}" holds no model{wanted}. Train one with Classify, or use the workbook '
                "that Classify wrote."
            )
        if name is None:
            return max(self._slots, key=lambda key: self._slots[key].record.sequence)
        in_formulas = (key for key, slot in self._slots.items() if fold(slot.record.defined_name) == fold(name))
        keys = {slot.record.name: key for key, slot in self._slots.items()}
        return self._key(name) or next(in_formulas, None) or keys[find("model", name, keys, f'in "{self._book.name}"')]

    def _sound(self, name: str) -> Record:
        slot = self._slots[self._find(name)]
        if slot.problem:
            raise XlmineError(f'Model "{slot.record.name}" cannot be changed. {slot.problem}')
        return slot.record

    def _refuse_newer(self) -> None:
        for slot in self._slots.values():
            if isinstance(slot.problem, NewerError):
                raise slot.problem

    def _entry(self, slot: _Slot) -> Entry:
        record, source = slot.record, slot.record.recipe.get("address")
        return Entry(
            record.name,
            record.defined_name,
            record.task,
            record.algorithm,
            record.target,
            record.rows,
            datetime.fromisoformat(record.trained).replace(tzinfo=None) if record.trained else None,
            self._owned(record),
            source if isinstance(source, str) else None,
            theme.series_color(record.number - 1),
            str(slot.problem) if slot.problem else None,
        )

    def _owned(self, record: Record) -> dict[str, str]:
        markers = {role: sheet["marker"] for role, sheet in record.sheets.items()}
        ours = (names.REPORT, names.DATA)
        return {role: self._marked[m] for role, m in markers.items() if m in self._marked and m.startswith(ours)}

    def _fits(self, sheets: Sequence[Sheet], number: int) -> bool:
        taken = {name.casefold() for name in self._sheets}
        return not any(names.numbered(sheet.role, number).casefold() in taken for sheet in sheets)

    def _free_number(self, sheets: Sequence[Sheet]) -> int:
        used = {slot.record.number for slot in self._slots.values()}
        return next(number for number in count(1) if number not in used and self._fits(sheets, number))

    def _claim(self, role: str, number: int) -> str:
        self._sheets.append(names.free_sheet_name(role, self._sheets, number))
        return self._sheets[-1]

    def _mark(self, sheet: str, is_data: bool) -> str:
        marker = (names.DATA if is_data else names.REPORT) + names.token()
        self._marked[marker] = sheet
        return marker

    def _stale(self) -> dict[str, str | None]:
        """The removal of bookkeeping for sheets that the user has deleted."""
        return dict.fromkeys(names.broken(self._defined, self._sheets))

    def _own(self, record: Record, sheets: Sequence[Sheet]) -> Changes:
        edits, links = self.edited_inputs(record.name), self._owned(record)
        defined: dict[str, str | None] = {}
        for sheet in sheets:
            old = record.sheets.get(sheet.role, {"names": []})
            if sheet.role not in links:
                links[sheet.role] = self._claim(sheet.role, record.number)
                old = {"marker": self._mark(links[sheet.role], sheet.is_data), "names": []}
            defined |= {
                name: None for name in self._still_on(links[sheet.role], old["names"]) if name not in sheet.names
            }
            defined[old["marker"]] = _CORNER.on(links[sheet.role])
            record.sheets[sheet.role] = old | {"names": list(sheet.names), "inputs": store_inputs.defaults(sheet)}
        color = theme.series_color(record.number - 1)
        added = [
            NewSheet(links[sheet.role], store_inputs.with_edits(sheet, edits.get(sheet.role, {})), color, links)
            for sheet in sheets
        ]
        return Changes(added, names=defined, activate=added[0].name if added else None)

    def _still_on(self, sheet: str, defined: Iterable[str]) -> list[str]:
        return [name for name in defined if (names.pointed_at(self._defined.get(name)) or [None])[0] == sheet]

    def _drop(self, record: Record, roles: Iterable[str]) -> Changes:
        owned, removed, undefined = self._owned(record), [], []
        for role in roles:
            old = record.sheets.pop(role)
            if role in owned:
                removed.append(self._marked.pop(old["marker"]))
                undefined += [old["marker"], *self._still_on(owned[role], old["names"])]
        return Changes(remove=removed, names=dict.fromkeys(undefined))

    def _with_index(self, changes: Changes) -> Changes:
        """`changes`, and the Models sheet as it is after them."""
        self._refuse_newer()
        if not self._slots:
            gone = [self._marked.pop(names.INDEX)] if names.INDEX in self._marked else []
            return changes + Changes(remove=gone, names=self._stale() | {names.INDEX: None})
        if names.INDEX not in self._marked:
            self._marked[names.INDEX] = self._claim(model_index.ROLE, 1)
        name = self._marked[names.INDEX]
        columns = []
        for slot in self._slots.values():
            columns += [slot.record_cells if slot.problem else slot.record.to_cells(), slot.model_cells]
        sheet, links, areas = model_index.build(self.entries(), columns)
        defined = self._stale() | {names.INDEX: _CORNER.on(name)}
        for (key, slot), about, model in zip(self._slots.items(), areas[::2], areas[1::2], strict=True):
            defined[names.ABOUT + key] = about.on(name)
            defined |= dict.fromkeys([names.MODEL + key, slot.record.defined_name, *slot.aliases], model.on(name))
        return Changes([NewSheet(name, sheet, theme.NAVY, links, index=True)], names=defined) + changes


def _tidy(name: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", name).split())


def _checked(name: str) -> str:
    if not (name := _tidy(name)):
        raise XlmineError("A model needs a name. Give it one, such as Response cart.")
    return name

"""Looking after the models in a workbook: list, rename, delete, import and retrain."""

from dataclasses import dataclass, replace
from datetime import datetime
from importlib import import_module
from pathlib import Path

from xlmine import catalog, saved
from xlmine.errors import XlmineError, fold, listing
from xlmine.models.model import Model
from xlmine.reports.score.formula_scores import TABLES_ROLE
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.training import default_name
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.interface import Workbook
from xlmine.workbook.store.models import Entry, Store
from xlmine.workbook.store.names import PREFIX, pointed_at

_MAX_FILE_BYTES = 4 * catalog.MAX_MODEL_CHARACTERS


@dataclass(frozen=True)
class Impact:
    """What replacing or deleting a model would touch, so that the user can be asked first."""

    name: str
    sheets: list[str]
    formulas: list[str]
    """Cells on other sheets (the first few of each) whose formulas call on the model."""
    sheet_formulas: list[str]
    """Likewise, those that refer to cells of its sheets."""

    def deleting(self) -> str:
        sheets = f", with its sheets {listing(self.sheets)} and anything you put on them" if self.sheets else ""
        broken = _places([*self.formulas, *self.sheet_formulas])
        return f'Model "{self.name}" will be deleted{sheets}.' + f" Formulas will break at {broken}." * bool(broken)

    def replacing(self) -> str:
        sentences = [f'Model "{self.name}" will be replaced.']
        if self.sheets:
            sentences.append(f"So will its sheets {listing(self.sheets)}: only their input cells keep what you typed.")
        if self.formulas:
            sentences.append(f"Formulas that use it, at {_places(self.formulas)}, will give the new model's answers.")
        if self.sheet_formulas:
            sentences.append(f"Formulas at {_places(self.sheet_formulas)} refer to those sheets, and may break.")
        return " ".join(sentences)


def impact(book: Workbook, name: str) -> Impact:
    entry = Store(book).entry(name)
    sheets = list(entry.sheets.values())
    places = {each: pointed_at(reference) for each, reference in book.defined_names().items()}
    on_sheets = [each for each, place in places.items() if place and place[0] in sheets and not each.startswith(PREFIX)]
    # A sheet of formula tables only watches the model for retraining, and works without it.
    own = (TABLES_ROLE, *(f"{sheet}!" for sheet in sheets))

    def using(texts: list[str]) -> list[str]:
        found = (place for text in texts for place in book.formulas_using(text))
        return list(dict.fromkeys(place for place in found if not place.startswith(own)))

    return Impact(entry.name, sheets, using([entry.defined_name, *on_sheets]), using(sheets))


def list_models(book: Workbook) -> Outcome:
    store = Store(book)
    entries = [_checked(store, entry) for entry in store.entries()]
    lines = [line for entry in entries for line in _described(entry)]
    return Outcome(
        lines or [f'"{book.name}" holds no models. Train one with Classify, Estimate or Cluster.'],
        [entry.problem for entry in entries if entry.problem],
        {"models": [_facts(entry) for entry in entries]},
    )


def rename(book: Workbook, name: str, new_name: str) -> Outcome:
    store = Store(book)
    old = store.entry(name)
    book.apply(store.rename(old.name, new_name))
    new = store.entry(new_name)
    line = f'Renamed "{old.name}" to "{new.name}". Formulas still call it {new.defined_name}.'
    return Outcome([line], facts={"model": new.name})


def delete(book: Workbook, name: str, force: bool = False) -> Outcome:
    """Delete a model and its sheets. Unless `force` is set, refuse if a formula would break."""
    touched = impact(book, name)
    broken = _places([*touched.formulas, *touched.sheet_formulas])
    if broken and not force:
        raise XlmineError(
            f'Deleting "{touched.name}" would break the formulas at {broken}. Replace them with their values first, '
            "or delete it anyway (--force)."
        )
    book.apply(Store(book).delete(touched.name))
    line = f'Deleted "{touched.name}"' + (f" and its sheets {listing(touched.sheets)}." if touched.sheets else ".")
    warnings = [f"The formulas at {broken} no longer work."] if broken else []
    return Outcome([line], warnings, {"deleted": touched.name, "deleted_sheets": touched.sheets})


@dataclass(frozen=True)
class _Imported:
    name: str
    model: Model
    recipe: saved.Json
    trained: datetime | None = None
    note: str | None = None


def import_model(
    book: Workbook, path: Path | str, name: str | None = None, new_name: str | None = None, replace: bool = False
) -> Outcome:
    """Copy in the model `name` of another workbook, or an exported .json file. Its report sheets stay behind."""
    path, store = Path(path), Store(book)
    found = _from_json_file(path) if path.suffix.lower() == ".json" else _from_workbook(path, name)
    book.also_read(path)
    called = new_name or found.name
    if store.has(called) and not replace:
        if new_name:
            raise XlmineError(f'There is already a model "{called}". Choose another name, or replace it (--force).')
        called = store.free_name(called)
    book.apply(store.save(called, found.model, [], found.recipe | {"address": path.name}, found.trained))
    entry = store.entry(called)
    line = f'Imported "{entry.name}" from "{path.name}". Formulas call it {entry.defined_name}.'
    return Outcome([line], [found.note] if found.note else [], {"model": entry.name})


def retrain(book: Workbook, name: str | None = None) -> Outcome:
    """Train a model again with its stored settings, on its source as that now stands."""
    stored = Store(book).load(name)
    if "request" not in stored.recipe:
        raise XlmineError(
            f'"{stored.entry.name}" was imported without its training settings, so it cannot be retrained. Train a '
            f"new model of that name with {stored.model.task.title()}."
        )
    if (sheet := _source_sheet(stored.recipe)) and fold(sheet) not in map(fold, book.sheet_names()):
        raise XlmineError(
            f'"{stored.entry.name}" was trained on sheet "{sheet}", which is not in "{book.name}". Give the sheet with '
            f"the table that name, or train a new model of the same name with {stored.model.task.title()}."
        )
    outcome: Outcome = import_module(f"xlmine.tasks.{stored.model.task}").retrain(book, stored)
    return replace(outcome, warnings=[stored.note, *outcome.warnings]) if stored.note else outcome


def _source_sheet(recipe: saved.Json) -> str | None:
    """The sheet that a recipe's table must be on. An Excel table or a named range is found wherever it is."""
    match recipe:
        case {"request": {"source": {"sheet": str(sheet), "table": None, "range": None}}}:
            return sheet
    return None


def _from_workbook(path: Path, name: str | None) -> _Imported:
    stored = Store(ClosedFile(path)).load(name)
    recipe = {key: value for key, value in stored.recipe.items() if key != "scoring"}
    return _Imported(stored.entry.name, stored.model, recipe, stored.entry.trained, stored.note)


def _from_json_file(path: Path) -> _Imported:
    try:
        with path.open("rb") as file:
            model = catalog.from_json(file.read(_MAX_FILE_BYTES))
    except OSError as error:
        raise XlmineError(f'Cannot read "{path}": {error.strerror}. Check the name and the folder.') from None
    except XlmineError as error:
        raise XlmineError(f'"{path.name}" cannot be imported. {error}') from None
    target = getattr(model, "target", None)
    return _Imported(default_name(target.name, model.algorithm) if target else path.stem, model, {})


def _checked(store: Store, entry: Entry) -> Entry:
    try:
        store.load(entry.name)
    except XlmineError as error:
        return replace(entry, problem=str(error))
    return entry


def _described(entry: Entry) -> list[str]:
    if not entry.trained:
        return [entry.name, "  cannot be read"]
    purpose = f"predicts {entry.target}" if entry.target else "finds clusters"
    source = f" of {entry.source}" if entry.source else ""
    return [
        entry.name + " (cannot be used)" * bool(entry.problem),
        f"  {entry.algorithm}, {purpose}; trained {entry.trained:%Y-%m-%d %H:%M} on {entry.rows:,} rows{source}",
        f"  In formulas: {entry.defined_name}",
        f"  Sheets: {', '.join(entry.sheets.values()) or 'none'}",
    ]


def _facts(entry: Entry) -> saved.Json:
    shown = ("name", "defined_name", "task", "algorithm", "target", "rows", "source", "problem")
    trained = entry.trained and entry.trained.isoformat()
    return {key: getattr(entry, key) for key in shown} | {"trained": trained, "sheets": list(entry.sheets.values())}


def _places(addresses: list[str], most: int = 6) -> str:
    return ", ".join(addresses[:most]) + " and elsewhere" * (len(addresses) > most)

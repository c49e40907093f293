"""Export: a stored model as JSON, SQL or PMML, to use away from xlmine."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from xlmine import catalog
from xlmine.errors import XlmineError, find, listing
from xlmine.export.expressions.expression import Unsupported
from xlmine.export.expressions.program import program_of
from xlmine.export.sql.dialects import find_dialect
from xlmine.models.model import Model
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.interface import Readable, Workbook
from xlmine.workbook.store.models import Store, Stored

FORMATS = ("json", "sql", "pmml")


@dataclass(frozen=True, kw_only=True)
class ExportRequest:
    model: str | None = None
    format: str = "json"
    dialect: str | None = None
    table: str | None = None
    ranks: bool = False
    spss_names: bool = False


@dataclass(frozen=True, eq=False)
class Found:
    """A model, and where it came from."""

    name: str
    model: Model
    home: tuple[Readable, Stored] | None = None
    """None for a JSON file."""
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, book: Readable, name: str | None) -> Self:
        stored = Store(book).load(name)
        return cls(stored.entry.name, stored.model, (book, stored), [stored.note] if stored.note else [])


@dataclass(frozen=True)
class Exported:
    text: str
    warnings: list[str]

    def save(self, path: Path) -> None:
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".csv"):
            raise XlmineError(f"An export is text, and cannot go into {path.name}. Name a .json, .sql or .pmml file.")
        try:
            path.write_bytes(self.text.encode())
        except OSError as problem:
            raise XlmineError(f"{path} cannot be written ({problem.strerror}). Choose another place.") from None


def load_model(path: Path, name: str | None = None) -> Found:
    """A model from a workbook, or from a file that `export` wrote."""
    if path.suffix.lower() != ".json":
        return Found.of(ClosedFile(path), name)
    try:
        with path.open("rb") as file:
            return Found(path.stem, catalog.from_json(file.read(catalog.MAX_MODEL_CHARACTERS + 1)))
    except OSError as problem:
        raise XlmineError(f"{path} cannot be read ({problem.strerror}). Check its name and folder.") from None


def find_model(book: Workbook, file: Path | str | None, name: str | None) -> Found:
    """The model for a task on `book`: its own, or that of another file, which the result then never replaces."""
    if not file:
        return Found.of(book, name)
    found = load_model(Path(file), name)
    book.also_read(Path(file))
    return found


def export_file(path: Path, request: ExportRequest) -> Exported:
    return _export(load_model(path, request.model), request)


def export(book: Readable, request: ExportRequest) -> Exported:
    return _export(Found.of(book, request.model), request)


def _export(found: Found, request: ExportRequest) -> Exported:
    model, format = found.model, find("format", request.format, FORMATS)
    if format != "sql" and (request.dialect or request.table or request.ranks):
        raise XlmineError(
            "A dialect, a table and ranks apply only to SQL. Choose it (--format sql), or leave them out."
        )
    warnings = [*found.notes, *model.predictor.notes()]
    if format == "json":
        return Exported(model.to_json() + "\n", warnings)
    try:
        if format == "sql":
            from xlmine.export.sql.query import to_sql

            dialect = find_dialect(request.dialect or "sqlite")
            table = "data" if request.table is None else request.table
            return Exported(to_sql(program_of(model), dialect, table, request.spss_names, request.ranks), warnings)
        from xlmine.export.pmml.document import to_pmml

        if dates := [column.name for column in model.inputs if column.kind == "date"]:
            warnings.append(f"Give {listing(dates)} to the PMML model as Excel's date numbers (days since 1899-12-30).")
        return Exported(to_pmml(program_of(model), found.name, request.spss_names), warnings)
    except Unsupported as reason:
        raise XlmineError(
            f'"{found.name}" cannot be written as {format.upper()}, because {reason}. Export it as JSON or score with '
            "xlmine, or train a tree, Naive Bayes or a regression, or a model of fewer inputs."
        ) from None

"""A model as one SELECT that adds its scores to every row of the user's table."""

import re
from collections.abc import Callable
from itertools import chain

from xlmine.errors import XlmineError
from xlmine.export.expressions import expression as ex
from xlmine.export.expressions.program import Program
from xlmine.export.sql.dialects import Dialect
from xlmine.export.sql.printer import SqlPrinter
from xlmine.models.classifier import Classifier
from xlmine.scoring import headers

_NAME_PART = r'"(?:[^"]|"")+"|\[[^\]]+\]|`[^`]+`|[^.]+'
Layer = list[tuple[str, str]]
"""Working columns, each a name and its SQL."""


def to_sql(program: Program, dialect: Dialect, table: str, spss: bool = False, ranks: bool = False) -> str:
    """The result has the table's own columns, then the scores. `ranks` adds Rank and Decile, at the cost of a sort."""
    if ranks and program.model.task == "cluster":
        raise XlmineError(
            "Clusters have no order, so their rows cannot be ranked. Leave out Rank and Decile (--ranks)."
        )
    names = headers.headers(program.model, spss)
    outputs = [(names.prediction, program.prediction)]
    if program.confidence:
        outputs += [
            (names.confidence, program.confidence),
            *zip(names.probabilities, program.probabilities, strict=True),
        ]
    layers = ex.layers(output for _, output in outputs)
    columns = {step: f"xl{n}_{ex.slug(step.label).lower()}" for n, step in enumerate(chain(*layers), 1)}
    printer = SqlPrinter(dialect, columns.__getitem__)
    scores = [f"{printer(output)} AS {printer.identifier(name)}" for name, output in outputs]
    if ranks:
        model = program.model
        merit = program.probabilities[model.positive] if isinstance(model, Classifier) else program.prediction
        rank = f"ROW_NUMBER() OVER (ORDER BY {printer(merit)} DESC)"
        decile = f"CAST(1 + FLOOR(({rank} - 1) * 10E0 / COUNT(*) OVER ()) AS INTEGER)"
        scores += [f"{rank} AS {printer.identifier(headers.RANK)}", f"{decile} AS {printer.identifier(headers.DECILE)}"]
    worked = [[(columns[step], printer(step.value)) for step in layer] for layer in layers]
    kept = [[columns[step] for step in alive] for alive in _still_needed(layers, [output for _, output in outputs])]
    carried = kept if dialect.shape == "rowid" else [[]] * len(kept)
    if any(len(layer) + len(old) > dialect.most_columns for layer, old in zip(worked, carried, strict=True)):
        raise ex.Unsupported(f"it needs more working columns than {dialect.label} allows")
    source = _table_name(table, printer.identifier)
    every, rest = _from(dialect, source, worked, kept) if worked else ("t.*", f"FROM {source} AS t")
    return f"SELECT\n  {_listed([every, *scores], 1)}\n{rest}\n"


def _from(dialect: Dialect, source: str, layers: list[Layer], kept: list[list[str]]) -> tuple[str, str]:
    """How to select the table's own columns, and the FROM clause that also brings the working columns."""
    named = [[f"{sql} AS {name}" for name, sql in layer] for layer in layers]
    if dialect.shape in ("rowid", "exclude"):
        by_rowid = dialect.shape == "rowid"
        stages = []
        for number, (added, old) in enumerate(zip(named, kept, strict=True)):
            carried = [", ".join(["xl_row" if number else "t.rowid AS xl_row", *old])] if by_rowid else ["*"]
            origin = f"xl_step{number}" if number else f"{source} AS t"
            # The OFFSET stops SQLite from copying each expression into every place that uses it.
            fence = " LIMIT -1 OFFSET 0" * by_rowid
            stages.append(
                f"xl_step{number + 1} AS (SELECT\n    {_listed([*carried, *added], 2)}\n  FROM {origin}{fence})"
            )
        inner = f"(\n  WITH {_listed(stages, 1)}\n  SELECT * FROM xl_step{len(stages)}\n) AS s"
        if by_rowid:
            return "t.*", f"FROM {source} AS t\nLEFT JOIN {inner} ON s.xl_row = t.rowid"
        return f"s.* EXCLUDE ({', '.join(name for layer in layers for name, _ in layer)})", f"FROM {inner}"
    joins = []
    for number, (layer, selected) in enumerate(zip(layers, named, strict=True), 1):
        listed = _listed(selected, 2)
        if dialect.shape == "view":
            names = ", ".join(name for name, _ in layer)
            joins.append(f"LATERAL VIEW INLINE(ARRAY(STRUCT(\n    {listed}\n))) xl_step{number} AS {names}")
        elif dialect.shape == "apply":
            joins.append(f"CROSS APPLY (SELECT\n    {listed}\n) AS xl_step{number}")
        else:
            joins.append(f"CROSS JOIN LATERAL (SELECT\n    {listed}\n  OFFSET 0) AS xl_step{number}")
    return "t.*", "\n".join([f"FROM {source} AS t", *joins])


def _still_needed(layers: list[list[ex.Step]], outputs: list[ex.Expr]) -> list[list[ex.Step]]:
    """For each layer, the earlier steps that something after it uses."""
    needed = dict.fromkeys(step for output in outputs for step in ex.steps_used(output))
    found = []
    for layer in reversed(layers):
        for step in layer:
            needed.pop(step)
        found.append(list(needed))
        needed |= dict.fromkeys(used for step in layer for used in ex.steps_used(step.value))
    return found[::-1]


def _listed(items: list[str], indent: int) -> str:
    return (",\n" + "  " * indent).join(items)


def _table_name(name: str, quote: Callable[[str], str]) -> str:
    """Dots part a schema from its table, unless they are inside quotes. Every part is quoted."""
    parts = [part.strip() for part in re.findall(_NAME_PART, name.strip())]
    if not parts or not all(parts):
        raise XlmineError(f'"{name}" is not the name of a table. Give one such as customers or sales.customers.')
    quoted = [len(part) > 2 and part[0] + part[-1] in ('""', "[]", "``") for part in parts]
    return ".".join(quote(p[1:-1].replace('""', '"') if q else p) for p, q in zip(parts, quoted, strict=True))

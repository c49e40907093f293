"""What differs between the SQL dialects. In each template, {0} is a column of the user's table."""

from dataclasses import dataclass
from typing import Literal

from xlmine.errors import find


@dataclass(frozen=True)
class Dialect:
    label: str
    sqlglot: str
    shape: Literal["rowid", "exclude", "lateral", "view", "apply"]
    """How the working columns are kept out of the result."""
    double: str
    number: str
    """Its value as a number, or NULL."""
    date: str
    """Its value as Excel's serial number, or NULL."""
    text: str
    """Its value as text."""
    tidy: str
    """The text {0} in lower case and without stray spaces."""
    element: str = ""
    """Element {1} of the list {0}, where the dialect has lists."""
    ln: str = "LN"
    greatest: tuple[str, str] | None = ("GREATEST", "LEAST")
    most_columns: int = 20_000


def _squeezed(character: str) -> str:
    """Without regular expressions: runs of up to 16 spaces become one."""
    text = "{0}"
    for code in (160, 9, 10, 13):
        text = f"REPLACE({text}, {character}({code}), ' ')"
    for run in (4, 3, 2, 2):
        text = f"REPLACE({text}, '{' ' * run}', ' ')"
    return f"LOWER(LTRIM(RTRIM({text})))"


_DECIMAL = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)? *$"
_TIDY = "LOWER(TRIM(REGEXP_REPLACE({0}, '[[:space:]' || CHR(160) || ']+', ' ', 'g')))"

DIALECTS = {
    "sqlite": Dialect(
        "SQLite", "sqlite", "rowid", "REAL",
        number="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        date="CASE WHEN TYPEOF({0}) = 'text' THEN (STRFTIME('%s', TRIM({0})) + 2209161600) / 86400.0 ELSE {0} END",
        text="CAST({0} AS TEXT)", tidy=_squeezed("CHAR"),
        greatest=("MAX", "MIN"), most_columns=1_999,
    ),
    "duckdb": Dialect(
        "DuckDB", "duckdb", "exclude", "DOUBLE",
        number="CASE WHEN ISFINITE(TRY_CAST({0} AS DOUBLE)) THEN TRY_CAST({0} AS DOUBLE) END",
        date="(EPOCH(TRY_CAST({0} AS TIMESTAMP)) + 2209161600) / 86400",
        text="CAST({0} AS VARCHAR)", tidy=_TIDY,
        element="[{0}][{1}]",
    ),
    "postgres": Dialect(
        "PostgreSQL", "postgres", "lateral", "DOUBLE PRECISION",
        number=f"CASE WHEN CAST({{0}} AS TEXT) ~ '{_DECIMAL}' THEN CAST(CAST({{0}} AS TEXT) AS DOUBLE PRECISION) END",
        date="CASE WHEN CAST({0} AS TEXT) ~ '^ *[0-9][0-9][0-9][0-9]-' THEN (CAST(EXTRACT(EPOCH FROM "
        "CAST(CAST({0} AS TEXT) AS TIMESTAMP)) AS DOUBLE PRECISION) + 2209161600) / 86400 END",
        text="CAST({0} AS TEXT)", tidy=_TIDY,
        element="(ARRAY[{0}])[{1}]", most_columns=1_600,
    ),
    "sqlserver": Dialect(
        "SQL Server", "tsql", "apply", "FLOAT",
        number="CASE WHEN LTRIM(CAST({0} AS NVARCHAR(100))) <> '' THEN TRY_CAST({0} AS FLOAT) END",
        date="CASE WHEN LTRIM(CAST({0} AS NVARCHAR(100))) <> '' THEN "
        "DATEDIFF_BIG(SECOND, '18991230', TRY_CAST({0} AS DATETIME2)) / 86400E0 END",
        text="CAST({0} AS NVARCHAR(4000)) COLLATE Latin1_General_BIN2", tidy=_squeezed("NCHAR"),
        ln="LOG", greatest=None, most_columns=4_000,
    ),
    "spark": Dialect(
        "Spark", "spark", "view", "DOUBLE",
        number="NANVL(TRY_CAST({0} AS DOUBLE), NULL)",
        date="TIMESTAMPDIFF(SECOND, TIMESTAMP_NTZ '1899-12-30', TRY_CAST({0} AS TIMESTAMP_NTZ)) / 86400E0",
        text="CAST({0} AS STRING)", tidy=r"LOWER(TRIM(REGEXP_REPLACE({0}, '(?U)\\s+', ' ')))",
        element="ELEMENT_AT(ARRAY({0}), {1})",
    ),
}  # fmt: skip
_ALIASES = {"postgresql": "postgres", "tsql": "sqlserver", "mssql": "sqlserver", "databricks": "spark"}


def find_dialect(name: str) -> Dialect:
    spelt = "".join(filter(str.isalnum, name.lower()))
    spelt = _ALIASES.get(spelt, spelt)
    return DIALECTS[find("SQL dialect", spelt if spelt in DIALECTS else name, DIALECTS)]

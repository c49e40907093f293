"""An exported tree scoring the churn table inside DuckDB, against DuckDB only reading the tree's inputs.

python -m tests.benchmarks.sql_speed [--rows 10000000] [--algorithm cart] [--threads 2]
"""

import argparse
import math
import time

import duckdb

import xlmine
from workbooks.churn import make_churn
from xlmine.export.expressions.program import program_of
from xlmine.export.sql.dialects import DIALECTS
from xlmine.export.sql.query import to_sql

TRAINING_ROWS = 100_000


def timed(connection, sql):
    """The result, and the least wall and CPU seconds of three runs."""
    runs = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        [result] = connection.sql(sql).fetchall()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return result, *map(min, zip(*runs, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--algorithm", default="cart")
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()

    frame = make_churn(TRAINING_ROWS)
    model = xlmine.fit(frame, "class", given.algorithm)
    copies = max(given.rows // TRAINING_ROWS, 1)
    connection = duckdb.connect(config={"threads": given.threads})
    connection.register("sample", frame.astype({c.name: object for c in model.inputs if not c.is_numeric}))
    connection.execute("CREATE TABLE once AS FROM sample")
    connection.execute("CREATE TABLE data AS FROM once")
    for _ in range(copies - 1):
        connection.execute("INSERT INTO data FROM once")

    wanted = model.classes[model.positive]
    scored = to_sql(program_of(model), DIALECTS["duckdb"], "data")
    (rows, total, *_), wall, cpu = timed(
        connection, f'SELECT COUNT(*), SUM("P({wanted})"), SUM("Confidence"), MIN("Predicted class") FROM ({scored})'
    )
    assert math.isclose(total, copies * model.predict_proba(frame).iloc[:, model.positive].sum(), rel_tol=1e-9)
    hashes = ", ".join(f'MAX(HASH("{column.name}"))' for column in model.inputs)
    _, _, scan = timed(connection, f"SELECT {hashes} FROM data")
    print(f"{given.algorithm} ({model.predictor.size()}), DuckDB {duckdb.__version__}, {given.threads} threads")
    print(f"{rows:,} rows in {wall:.2f} s: {rows / wall:,.0f} rows a second")
    print(f"{cpu:.2f} s of CPU, {cpu / scan:.1f} times that of reading the inputs")


if __name__ == "__main__":
    main()

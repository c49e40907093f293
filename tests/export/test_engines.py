"""The exported SQL on real PostgreSQL and Spark. Run these with `pytest -m engines`."""

import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xlmine
from tests.export import cases
from tests.export import test_amounts_and_clusters as others
from tests.export.test_sql import as_text, dated, sql_for
from tests.export.test_sql_reading import (
    AMOUNTS,
    OTHER_COLUMNS,
    assert_reads,
    assert_scores,
    dressed,
    one_column,
    trained_on,
)
from tests.job import test_derived as derived
from tests.training.test_inputs import bookings

pytestmark = pytest.mark.engines


@pytest.fixture(scope="module")
def postgres():
    """A server of our own, which listens only on a socket in its temporary folder."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs, user = Path(found).resolve().parent, "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments, text=None):
            command, options = [programs / program, *arguments], {"cwd": folder, "user": user, "encoding": "utf-8"}
            done = subprocess.run(command, input=text, capture_output=True, env={"PGCLIENTENCODING": "UTF8"}, **options)
            assert done.returncode == 0, done.stderr
            return done.stdout

        def query(frame, sql):
            kinds = {"f": "double precision", "i": "integer", "b": "boolean", "M": "timestamp"}
            names = (name.replace('"', '""') for name in frame)
            columns = ", ".join(f'"{n}" {kinds.get(d.kind, "text")}' for n, d in zip(names, frame.dtypes, strict=True))
            script = (
                f'CREATE TEMP TABLE "new rows" ({columns});\nCOPY "new rows" FROM STDIN CSV;\n'
                f"{frame.to_csv(index=False, header=False)}\\.\n{sql};"
            )
            flags = ["-h", folder, "-U", "tester", "-d", "postgres", "-X", "-q", "--csv", "-v", "ON_ERROR_STOP=1"]
            return pd.read_csv(io.StringIO(run("psql", *flags, text=script)))

        if user:
            shutil.chown(folder, user)
        run("initdb", "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", f"-c listen_addresses='' -k {folder}", "start")
        yield query
        run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    module = pytest.importorskip("pyspark.sql")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    session = module.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()

    def query(frame, sql):
        import duckdb

        path = tempfile.mktemp(".parquet", dir=folder)
        duckdb.from_df(frame).write_parquet(path)
        session.read.parquet(path).createOrReplaceTempView("`new rows`")
        result = session.sql(sql)
        return pd.DataFrame(result.collect(), columns=result.columns)

    yield query
    session.stop()


@pytest.mark.parametrize("dialect", ["postgres", "spark"])
class TestOnServers:
    @pytest.mark.parametrize("name", cases.MODELS)
    def test_agrees_with_the_engine_on_text_and_on_typed_columns(self, dialect, name, request):
        typed, clean = cases.cases(name)
        for frame in (as_text(typed), clean):
            cases.assert_agrees(name, request.getfixturevalue(dialect)(frame, sql_for(cases.model(name), dialect)))

    def test_dates_truth_values_and_ranks(self, dialect, request):
        frame = dated()
        model = xlmine.fit(frame, "y", "logistic", positive=1)
        result = request.getfixturevalue(dialect)(frame, sql_for(model, dialect, ranks=True)).sort_values("Rank")
        assert list(result) == [*frame, "Predicted y", "Confidence", "P(0)", "P(1)", "Rank", "Decile"]
        np.testing.assert_allclose(result["P(1)"], np.sort(model.predict_proba(frame)[1])[::-1], atol=1e-9, rtol=0)
        assert result["Decile"].tolist() == np.repeat(np.arange(1, 11), 20).tolist()

    @pytest.mark.parametrize("seed", range(len(AMOUNTS)))
    def test_a_dressed_table(self, dialect, seed, request):
        rows = dressed(seed)
        model, table = trained_on(rows)
        text = pd.DataFrame(rows[1:], columns=rows[0], dtype=object)
        assert_scores(request.getfixturevalue(dialect)(text, sql_for(model, dialect)), model, table.frame)

    @pytest.mark.parametrize("name", OTHER_COLUMNS)
    def test_other_ways_to_write_a_column(self, dialect, name, request):
        assert_reads(request.getfixturevalue(dialect), dialect, *one_column(name))

    @pytest.mark.parametrize("name", others.NAMES)
    def test_estimators_and_clusterings(self, dialect, name, request):
        typed, _ = others.rows()
        others.assert_agrees(
            name, request.getfixturevalue(dialect)(as_text(typed), sql_for(others.model(name), dialect))
        )

    @pytest.mark.parametrize("algorithm", ["gradient-boosting", "additive", "forest"])
    def test_newer_estimators(self, dialect, algorithm, request):
        frame = cases.training(2, 300).drop(columns=cases.TARGET)
        small = {"gradient-boosting": {"rounds": 10}, "forest": {"trees": 3, "max_depth": 4}}.get(algorithm, {})
        model = xlmine.fit(frame, cases.NUMBERS[1], algorithm, task="estimate", **small)
        result = request.getfixturevalue(dialect)(frame, sql_for(model, dialect))
        np.testing.assert_allclose(result[f"Predicted {cases.NUMBERS[1]}"], model.predict(frame), atol=1e-9, rtol=0)

    def test_the_parts_of_dates(self, dialect, request):
        model, later = xlmine.fit(bookings("2023-01-01"), "Cancelled"), bookings("2025-03-01", 200, seed=1)
        later.loc[0, "Booked"] = pd.NaT
        result = request.getfixturevalue(dialect)(later, sql_for(model, dialect))
        np.testing.assert_allclose(result["P(Yes)"], model.predict_proba(later)["Yes"], atol=1e-9, rtol=0)

    @pytest.mark.parametrize("chain", derived.CHAINS)
    def test_derived_inputs(self, dialect, chain, request, tmp_path):
        derived.train(path := tmp_path / "book.xlsx", derived.derive(path, derived.CHAINS[chain]))
        model, raw = xlmine.load_model(path), derived.cells(path, "Data")
        result = request.getfixturevalue(dialect)(raw, sql_for(model, dialect))
        np.testing.assert_allclose(result["P(Yes)"], model.predict_proba(raw)["Yes"], atol=1e-9, rtol=0)

"""Every task, on generated tables of awkward columns, writes a sound workbook or refuses and writes nothing."""

import re
import zipfile
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.data.sheets import save_xlsx
from tests.support.package import check_package
from xlmine import catalog

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COLUMNS = {
    "plain": lambda random, _: random.normal(50, 9),
    "whole": lambda random, _: int(random.integers(4)),
    "huge": lambda random, _: random.normal() * 10.0 ** random.choice([0, 150, 300]),
    "tiny": lambda random, _: random.normal() * 1e-200,
    "close": lambda random, _: 1e9 + random.integers(3) * 1e-5,
    "spike": lambda _, row: 1000 * (row == 1),
    "sparse": lambda random, _: random.normal() if random.random() < 0.2 else None,
    "day": lambda random, _: date(1990, 1, 1) + timedelta(int(random.integers(9000))),
    "=label": lambda random, _: str(random.choice(["=a", "http://b", "c\x07", "客户" * 70, "(blank)", "Other"])),
    "flag": lambda random, _: bool(random.integers(2)),
    "gappy": lambda random, _: [None, "x", "y"][random.integers(3)],
    "order": lambda _, row: row // 4,
    "item": lambda random, row: "=+@-"[row // 4 % 4] + str(random.integers(3)),
    "same": lambda *_: "k",
    "key": lambda _, row: f"r{row}",
}
LIKELY = {
    "classify": [["flag"], ["=label"]],
    "compare": [["gappy"]],
    "estimate": [["plain"], ["day"], ["close"]],
    "associate": [["order", "item"], ["order", "=label"]],
}
"""First columns that suit a task, so that most runs get past its checks."""
STEPS = ["outliers=cap", "outliers=remove", "outliers=flag", "rare=20%", "blanks=mean", "blanks=drop", "pca=2"]
STEPS += ["normalise=min-max", "normalise=z-score", "select=1", "balance=oversample", "balance=undersample"]
SCORING = [["--reason"], ["--as", "formulas"], ["--top", "3"]]
QUICK = {"forest": ["trees=3"], "neural-net": ["epochs=3"], "auto": ["trials=2"], "k-means": ["restarts=1", "max_k=3"]}
QUICK |= {"gradient-boosting": ["rounds=3"]}


@st.composite
def commands(draw, task):
    """The rows of a table, and a command's arguments."""
    names = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=2, max_size=5, unique=True))
    first = draw(st.sampled_from([*LIKELY.get(task, []), []]))
    names = list(dict.fromkeys(first + names))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    rows = [[COLUMNS[name](random, row) for name in names] for row in range(draw(st.sampled_from([40, 230, 7, 3])))]
    steps = draw(st.lists(st.sampled_from(STEPS), min_size=task == "prepare", max_size=2))
    flags = [] if task in ("cluster", "associate") else ["--target", names[0]]
    if task in catalog.LEARNERS:
        algorithm = draw(st.sampled_from(list(catalog.LEARNERS[task])))
        if task != "cluster":
            flags += ["--algorithm", algorithm, *draw(st.sampled_from([["--sheets", "all"], []]))]
        flags += [part for option in [*QUICK.get(algorithm, []), *steps] for part in ("--set", option)]
    elif task == "prepare":
        flags += [f"--{step}" for step in steps] + draw(st.sampled_from([[], ["--holdout=30%"], ["--sample=5"]]))
    elif task == "explore":
        flags += ["--method", draw(st.sampled_from(["equal-width", "equal-frequency", "entropy"]))]
    elif task == "compare":
        flags += ["--algorithms", "cart,naive-bayes", "--folds", "3"]
    elif names[0] == "order" or draw(st.booleans()):
        flags += ["--transaction", names[0], "--item", names[1]]
    return [names, *rows], flags


@pytest.mark.parametrize("task", ["explore", "prepare", "classify", "compare", "estimate", "cluster", "associate"])
@settings(max_examples=12, phases=[Phase.generate])
@given(data=st.data())
def test_a_result_or_a_message(run, tmp_path_factory, task, data):
    rows, flags = data.draw(commands(task))
    folder = tmp_path_factory.mktemp("generated")
    path, output = save_xlsx(folder / "in.xlsx", rows), folder / "out.xlsx"
    ran = run(task, path, *flags, "-o", output, "--json")
    if ran.code:
        assert ran.code == 2 and ran.err.startswith("Error: ") and list(folder.iterdir()) == [path]
        return
    assert "NaN" not in ran.out and "Infinity" not in ran.out
    if task in catalog.LEARNERS:
        assert run("score", output, "--in-place").code == 0
        assert run("score", output, "--in-place", *data.draw(st.sampled_from(SCORING))).code in (0, 2)
        assert run("export", output, "--format", data.draw(st.sampled_from(["sql", "pmml"]))).code in (0, 2)
    check_package(output)
    with zipfile.ZipFile(output) as package:
        parts = b"".join(map(package.read, package.namelist()))
    active = re.findall(rb'(?:<f|<c:f|<formula1?)>=?(?:a|label)<|Target="http://b', parts)
    assert not active

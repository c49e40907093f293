"""The one writer: what it refuses to replace, what it sets aside, and what it leaves behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import xlmine
from tests.support.needs import ROOT
from tests.workbook.books import edit, report, store_in
from tests.workbook.users import customers, save
from xlmine import progress
from xlmine.errors import XlmineError
from xlmine.workbook.file.output import Output
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.store.models import Store

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, links and permissions")


@pytest.fixture
def home(tmp_path, campaign):
    """A workbook with a model, beside new.csv."""
    campaign.to_csv(tmp_path / "new.csv", index=False)
    store_in(path := save(tmp_path / "home.xlsx", Data=campaign))
    return path


def write(path, content=b"new", **options):
    output = Output(path, **options)
    with output.writing() as file:
        file.write(content)
    return output


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("spelling", ["home.xlsx", "inner/../home.xlsx", "hard.xlsx"])
@pytest.mark.parametrize(("command", "flag"), [("score", "--from"), ("evaluate", "--from"), ("models", "--import")])
def test_no_command_replaces_a_file_that_it_reads(run, home, command, flag, spelling):
    folder, before = home.parent, home.read_bytes()
    (folder / "inner").mkdir()
    (folder / "hard.xlsx").hardlink_to(home)
    ran = run(command, folder / "new.csv", flag, home, "-o", folder / spelling)
    assert ran.code == 2 and "is the input" in ran.err
    assert home.read_bytes() == before


def test_an_export_does_not_replace_its_own_model(run, home):
    exported = home.with_name("m.json")
    for _ in range(2):
        assert run("export", home, "-o", exported).code == 0
    before = exported.read_bytes()
    assert run("export", exported, "--format", "sql", "-o", exported).code == 2
    assert exported.read_bytes() == before and names_in(home.parent) == ["home.xlsx", "m.json", "new.csv"]


def test_only_a_file_that_xlmine_wrote_and_nobody_saved_since_is_replaced(tmp_path):
    path = tmp_path / "out.sql"
    path.write_text("mine")
    assert '"out-old1.sql"' in write(path, b"first").notes[0]
    assert not write(path, b"second").notes
    path.write_text("edited")
    assert '"out-old2.sql"' in write(path, b"third").notes[0]
    assert [each.read_text() for each in sorted(tmp_path.iterdir())] == ["mine", "edited", "third"]


def test_a_workbook_that_was_changed_in_place_is_still_the_users(run, home):
    before = home.read_bytes()
    facts = run("explore", home.with_name("new.csv"), "-o", home, "--json").json
    assert home.with_name("home-old1.xlsx").read_bytes() == before and "home-old1.xlsx" in facts["warnings"][-1]


def test_a_save_of_the_output_during_the_run_is_set_aside(tmp_path):
    write(path := tmp_path / "out.sql")
    with Output(path).writing() as file:
        file.write(b"ours")
        path.write_text("theirs")
    assert (path.read_text(), path.with_name("out-old1.sql").read_text()) == ("ours", "theirs")


def test_a_chain_of_commands_leaves_the_model_where_it_was(run, home):
    table, first = home.with_name("new.csv"), home.with_name("new-xlmine.xlsx")
    assert run("models", table, "--import", home, "--json").json["output"] == str(first)
    before = first.read_bytes()
    for _ in range(2):
        assert run("score", table, "--from", first, "--json").json["output"].endswith("new-xlmine-2.xlsx")
    assert first.read_bytes() == before
    assert run("score", first, "--json").json["output"].endswith("new-xlmine-2.xlsx")
    third = run("explore", home.with_name("new-xlmine-2.xlsx"), "--sheet", "Data", "--json").json["output"]
    assert third.endswith("new-xlmine-3.xlsx")


def test_a_save_while_the_new_file_is_being_written_is_kept(home):
    def save_meanwhile(doing, _):
        if doing.startswith("Copying") and "Theirs" not in openpyxl.load_workbook(home).sheetnames:
            edit(shadow, lambda book: book.create_sheet("Theirs"))
            shadow.replace(home)

    (shadow := home.with_name("shadow.xlsx")).write_bytes(home.read_bytes())
    book = FileWorkbook(home, in_place=True)
    with progress.watching(save_meanwhile), pytest.raises(XlmineError, match=r"changed while|Cannot write"):
        book.apply(Store(book).add([report("Extra")]))
    assert "Extra" not in openpyxl.load_workbook(home).sheetnames
    if os.name == "posix":
        book.apply(Store(book).add([report("Extra")]))
        assert openpyxl.load_workbook(home).sheetnames[-2:] == ["Theirs", "Extra"]


def test_of_two_runs_at_once_one_refuses(home, monkeypatch):
    monkeypatch.setattr("xlmine.workbook.file.replacing._WAIT_SECONDS", 0.05)
    one, two = FileWorkbook(home, in_place=True), FileWorkbook(home, in_place=True)
    later, refusals = Store(two).add([report("Two")]), []

    def try_the_other(doing, _):
        if doing.startswith("Copying") and not refusals:
            with progress.watching(None), pytest.raises(XlmineError, match="Another run") as refused:
                two.apply(later)
            refusals.append(refused)

    with progress.watching(try_the_other):
        one.apply(Store(one).add([report("One")]))
    with pytest.raises(XlmineError, match="changed while"):
        two.apply(later)
    assert refusals and openpyxl.load_workbook(home).sheetnames[-1] == "One"
    assert names_in(home.parent) == ["home.xlsx", "new.csv"]


def in_a_process(path, trouble):
    script = f"""
import os, resource, signal, sys
from xlmine.errors import XlmineError
from xlmine.workbook.file.output import Output
try:
    with Output(sys.argv[1]).writing() as file:
        {trouble}
        file.write(b"x" * 99_999)
except XlmineError as error:
    print(error)
"""
    return subprocess.run([sys.executable, "-c", script, path], cwd=ROOT, capture_output=True, text=True)


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_run_leaves_no_temporary_file(tmp_path, name):
    write(path := tmp_path / "out.json", b"old")
    handler = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    ran = in_a_process(path, f"{handler}; signal.raise_signal(signal.{name})")
    assert ran.returncode != 0 or (name == "SIGHUP" and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN)
    assert names_in(tmp_path) == ["out.json"] and (ran.returncode == 0 or path.read_bytes() == b"old")


@posix_only
def test_a_later_run_clears_up_after_a_killed_one_but_not_after_a_living_one(tmp_path):
    assert in_a_process(tmp_path / "out.json", "signal.raise_signal(signal.SIGKILL)").returncode == -signal.SIGKILL
    assert any(name.endswith(".tmp") for name in names_in(tmp_path))
    with Output(tmp_path / "slow.json").writing() as file:
        write(tmp_path / "other.json")
        file.write(b"slow")
    assert names_in(tmp_path) == ["other.json", "slow.json"]


@posix_only
def test_a_full_disk_leaves_the_old_export_whole(tmp_path):
    write(path := tmp_path / "m.json", b"old")
    ran = in_a_process(path, "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))")
    assert "the disk is full" in ran.stdout and not ran.stderr
    assert path.read_bytes() == b"old" and names_in(tmp_path) == ["m.json"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_an_export_to_a_full_standard_output_gets_a_message(run, home, monkeypatch):
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        ran = run("export", home)
    assert ran.code == 2 and "could not be written in full" in ran.err


@posix_only
@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0o600), (0o440, 0o640), (0o666, 0o644)])
def test_an_output_is_no_more_open_than_any_file_read(run, home, mode, expected):
    home.chmod(mode)
    mask = os.umask(0o022)
    try:
        scored = run("score", home.with_name("new.csv"), "--from", home, "--json").json["output"]
        assert run("export", home, "-o", home.with_name("m.json")).code == 0
    finally:
        os.umask(mask)
    assert [Path(path).stat().st_mode & 0o777 for path in (scored, home.with_name("m.json"))] == [expected] * 2


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe, b"through")
    assert os.read(reader, 99) == b"through" and pipe.is_fifo()
    os.close(reader)


def test_a_copy_of_a_csv_shows_its_cells_as_they_were(run, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Price,Part,Phone\n$4000.10,15E6,+442079460001\n$12.50,2E3,+442079460002\n")
    sheet = openpyxl.load_workbook(run("explore", path, "--json").json["output"])["Data"]
    assert [cell.value for cell in sheet[2]] == [4000.1, "15E6", "+442079460001"]
    assert "$" in sheet["A2"].number_format and ".00" in sheet["A2"].number_format


def test_what_leaves_a_workbook_holds_no_value_of_an_unused_input(run, tmp_path):
    frame = customers(120).assign(
        Left=lambda rows: rows["Tenure"] < 30, Doctor=[f"Dr Secret{n % 9}" for n in range(120)]
    )
    path, other = save(tmp_path / "book.xlsx", Data=frame), save(tmp_path / "other.xlsx", Data=pd.DataFrame({"a": [1]}))
    store_in(path, "Rows", [], xlmine.fit(frame, "Left", "knn"))
    store_in(path, "Tree", [], xlmine.fit(frame, "Left", "cart"))
    assert "Secret" in Store(FileWorkbook(path)).load("Tree").model.to_json()
    for form in ("json", "sql", "pmml"):
        ran = run("export", path, "--format", form)
        assert "Tenure" in ran.out and "Secret" not in ran.out
    assert run("models", other, "--import", path, "--in-place").code == 0
    assert "Secret" not in Store(FileWorkbook(other)).load("Tree").model.to_json()
    assert "120 rows of your data" in run("models", other, "--import", path, "--model", "Rows", "--in-place").err
    assert "120 rows of your data" in run("export", path, "--model", "Rows").err

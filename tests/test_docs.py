"""The manual is true: its examples run, its links lead somewhere, and its reference pages are current."""

import re
import shlex
import shutil

import pytest

from docs.make_references import PAGES, commands_page
from tests.support.needs import ROOT

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OTHER_PROGRAMS_FLAGS = {"--managed-python", "--python", "--reinstall", "--help", "--version"}


def text(page):
    return page.read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (part.strip() for block in blocks(page, "console") for part in re.split("\n|&&", block))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("xlmine ")]


def prose(page):
    return re.sub(r"^```.*?^```", "", text(page), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.name)


@each(page for page in MANUAL if commands(page) or blocks(page, "python"))
def test_the_examples_run_in_an_empty_folder(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands(page):
        ran = run(*arguments)
        assert ran.code == 0, (arguments, ran.err)
    for block in blocks(page, "python"):
        exec(block, {})


@each(MANUAL)
def test_links_and_pictures_exist(page):
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each(page for page in MANUAL if page.name != "benchmarks.md")
def test_every_flag_that_is_mentioned_exists(page):
    def flags(words):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", words))

    assert flags(text(page)) - OTHER_PROGRAMS_FLAGS <= flags(commands_page())


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert {page.name for page in MANUAL[1:]} <= set(re.findall(r"docs/([\w-]+\.md)", text(MANUAL[0])))
    shown = {name for page in MANUAL for name in re.findall(r"images/([\w-]+\.png)", text(page))}
    assert {path.name for path in (ROOT / "docs" / "images").iterdir()} == shown


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_pages_are_current(name):
    assert text(ROOT / "docs" / name) == PAGES[name](), "Run python docs/make_references.py"


def test_the_readmes_first_command_classifies_the_sample(run, tmp_path, monkeypatch):
    (tmp_path / "workbooks").mkdir()
    shutil.copy(ROOT / "workbooks" / "churn.xlsx", tmp_path / "workbooks")
    monkeypatch.chdir(tmp_path)
    assert run(*re.search("python -m xlmine (.*)", text(MANUAL[0]))[1].split()).code == 0
    assert (tmp_path / "churn-xlmine.xlsx").exists()


def test_ci_calls_the_readmes_test_command():
    assert re.search("python -m pytest.*", text(MANUAL[0]))[0] in text(ROOT / ".ci" / "run").splitlines()

"""Draws the manual's pictures by clicking through the wizards on the samples: python -m tests.wizards.pictures"""

import os
import shutil
import tempfile
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtGui import QFont

from tests.support.images import save
from tests.support.needs import ROOT
from tests.wizards.user import User
from xlmine.wizards import style
from xlmine.wizards.app import application
from xlmine.wizards.start import Start
from xlmine.wizards.window import Wizard
from xlmine.workbook.file.workbook import FileWorkbook

SIZE = 900, 580


def watch(window):
    window.resize(*SIZE)
    return User(window)


def wizard(kind, path):
    return watch(Wizard(kind, FileWorkbook(path, in_place=True)))


def picture(user, name):
    user.wait()
    save(user.window.grab().toImage(), f"wizard-{name}")


def explore(path):
    user = wizard("explore", path)
    user.next()
    user.click_row("Columns", "Monthly charge")
    user.choose("Split by", "Status")
    picture(user, "explore")
    user.close()


def classify(path):
    user = wizard("classify", path)
    picture(user, "source")
    user.next()
    user.choose("Target", "Status")
    picture(user, "columns")
    user.next()
    picture(user, "algorithm")
    user.type_cell(user.option("costs").table, 0, 1, "5")
    picture(user, "costs")
    user.click(user.page.reset)
    user.next()
    picture(user, "validation")
    user.next()
    picture(user, "finish")
    user.finish()
    picture(user, "done")
    user.close()


def compare(path):
    user = wizard("compare", path)
    user.next()
    user.choose("Target", "Status")
    user.next()
    picture(user, "compare")
    user.page.list.tick_only(["naive-bayes", "logistic"])
    user.finish()
    user.close()


def score(path):
    user = wizard("score", path)
    user.next()
    user.choose("Sheet", "New Customers")
    for name in ("matching", "outputs", "place"):
        user.next()
        picture(user, name)
    user.finish()
    user.close()


def models(path):
    user = wizard("models", path)
    user.click("Score again")
    picture(user, "models")
    user.close()


def prepare(path):
    user = wizard("prepare", path)
    user.choose("Sheet", "Customers")
    user.next(3)
    user.click("Flag them")
    picture(user, "prepare")
    user.close()


def cluster(path):
    user = wizard("cluster", path)
    user.choose("Sheet", "Customers")
    user.next(2)
    picture(user, "cluster")
    user.close()


def associate(path):
    user = wizard("associate", path)
    user.next(2)
    picture(user, "associate")
    user.close()


def main():
    application().setFont(QFont("Carlito", 10))
    style.apply(application())
    with tempfile.TemporaryDirectory() as folder:
        churn = shutil.copyfile(ROOT / "workbooks" / "churn.xlsx", Path(folder) / "churn.xlsx")
        user = watch(Start(churn))
        picture(user, "start")
        user.close()
        for walk in (explore, prepare, cluster, classify, compare, score, models):
            walk(churn)
        associate(shutil.copy(ROOT / "workbooks" / "baskets.xlsx", folder))


if __name__ == "__main__":
    main()

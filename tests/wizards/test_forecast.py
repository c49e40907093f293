from tests.support import written


def test_one_column_by_quarter(wizard, sample):
    user = wizard("forecast", path := sample("sales"))
    user.next()
    assert "60 months" in user.page.found.text() and user.page.list.ticked == ["Plants", "Tools", "Firewood"]
    user.choose("Period", "Quarter")
    user.page.list.tick_only(["Tools"])
    user.finish()
    header, *rows = written.values(path)["Forecast Data"].values
    assert header == ("Quarter", "Tools", "Tools forecast", "Tools low", "Tools high")
    assert [row[0] for row in rows if row[2]] == ["Q1 2026", "Q2 2026", "Q3 2026", "Q4 2026"]


def test_a_table_without_time_says_so(wizard, sample):
    user = wizard("forecast", sample("weather"))
    user.next()
    assert "no time column" in user.page.warnings.text()

"""Publishers' files classify with no option but their target and sheet."""

import pytest

import xlmine
from tests.support.needs import public_file

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def classified(run, tmp_path):
    def classified(name, target, *flags):
        arguments = [public_file(f"field/{name}"), "--target", target, *flags, "-o", tmp_path / "out.xlsx", "--json"]
        return run("classify", *arguments).json

    return classified


def test_the_data_mining_sample(classified, run):
    facts = classified("DMAddins_SampleData.xlsx", "BikeBuyer", "--sheet", "Source Data")
    assert (facts["rows"], facts["classes"]["Yes"], list(facts["excluded"])) == (10_000, 1_000, ["ID"])
    path = public_file("field/DMAddins_SampleData.xlsx")
    assert len(xlmine.read_table(path, "New Customers")) == 78
    assert xlmine.read_table(path, "Associate")["Order Number"].nunique() == 13_050
    assert '"Source Data", "Training Data" and "Testing Data"' in run("classify", path, "--target", "BikeBuyer").err


def test_telco(classified):
    facts = classified("Telco-Customer-Churn.csv", "Churn")
    assert (facts["rows"], facts["inputs"]["TotalCharges"], list(facts["excluded"])) == (
        7043,
        "numeric",
        ["customerID"],
    )
    assert xlmine.read_table(facts["output"])["TotalCharges"].isna().sum() == 11


def test_bank(classified):
    facts = classified("bank.csv", "y")
    assert (facts["rows"], len(facts["inputs"]), facts["inputs"]["balance"]) == (4521, 16, "numeric")


def test_titanic(classified):
    facts = classified("titanic3.xls", "survived")
    assert (facts["rows"], facts["excluded"]["boat"][:4], facts["excluded"]["name"][:3]) == (1309, "Leak", "Key")
    assert any('"body"' in warning and "leak" in warning for warning in facts["warnings"])
    frame = xlmine.read_table(facts["output"])
    assert (frame["age"].isna().sum(), frame["ticket"].dtype, frame["ticket"][0]) == (263, "category", "24160")

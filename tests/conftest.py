import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from tests.support.needs import TEXTBOOK

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def campaign():
    return pd.read_csv(TEXTBOOK / "campaign.csv")


@pytest.fixture
def credit():
    return pd.read_csv(TEXTBOOK / "credit.csv")


@pytest.fixture
def weather():
    return pd.read_csv(TEXTBOOK / "weather.csv")

"""Made-up tables whose future is known: each gives the rows to train on, and the rows that come next."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2022-01-01")


def _inputs(random, size):
    frame = pd.DataFrame(random.normal(size=(size, 3)).round(3), columns=["a", "b", "c"])
    frame["Plan"] = random.choice(["Basic", "Plus", "Max"], size)
    return frame, (1.2 * frame["a"] - 0.7 * frame["b"] + 0.6 * (frame["Plan"] == "Max")).to_numpy()


def _outcome(random, signal, amount):
    if amount:
        return (50 + 10 * signal + 8 * random.normal(size=len(signal))).round(2)
    return np.where(random.logistic(size=len(signal)) < signal - 0.8, "Yes", "No")


def _parts(frame, size):
    return frame[:size].reset_index(drop=True), frame[size:].reset_index(drop=True)


def _dated(random, size, years):
    """Inputs for `size` rows over so many years, then two fifths as many again; and each row's time, from 0 to 1.4."""
    frame, signal = _inputs(random, round(1.4 * size))
    when = np.concatenate([np.sort(random.random(size)), 1 + 0.4 * random.random(len(frame) - size)])
    frame["Ordered"] = START + pd.to_timedelta((when * years * 365).astype(int), "D")
    return frame, signal, when


def plain(random, size, amount):
    frame, signal = _inputs(random, 3 * size)
    return _parts(frame.assign(y=_outcome(random, signal, amount)), size)


def idle_dates(random, size, amount):
    """The dates, of the row and of birth, change nothing but through the customer's age."""
    frame, signal, _ = _dated(random, size, 2)
    frame["Born"] = START - pd.to_timedelta((365 * (50 - 8 * frame["a"].clip(-3, 3))).astype(int), "D")
    return _parts(frame.drop(columns="a").assign(y=_outcome(random, signal, amount)), size)


def trend(random, size, amount):
    frame, signal, when = _dated(random, size, 2)
    return _parts(frame.assign(y=_outcome(random, signal + 2 * (when - 0.5), amount)), size)


def seasons(random, size, amount):
    frame, signal, when = _dated(random, size, 3)
    weekend = frame["Ordered"].dt.dayofweek.to_numpy() >= 5
    return _parts(frame.assign(y=_outcome(random, signal + np.sin(6 * np.pi * when) + weekend, amount)), size)


def spells(random, size, amount):
    """Each fortnight is good or bad for reasons that never recur."""
    frame, signal, when = _dated(random, size, 2)
    luck = random.normal(0, 0.8, 80)[(when * 52).astype(int)]
    return _parts(frame.assign(y=_outcome(random, signal + luck, amount)), size)


def repeated_customers(random, size, amount):
    """Ten rows each. What stays the same about a customer gives away who it is, and with that their habits."""
    people, signal = _inputs(random, 3 * size // 10)
    habit = signal + random.normal(0, 1.5, len(people))
    who = np.concatenate([random.permutation(size) % (size // 10), size // 10 + np.arange(2 * size) // 10])
    frame = people.iloc[who].assign(Customer=[f"C{each:05}" for each in who], Basket=random.normal(size=len(who)))
    return _parts(frame.assign(y=_outcome(random, habit[who] + 0.3 * frame["Basket"].to_numpy(), amount)), size)


def copies(random, size, amount):
    past, future = plain(random, size, amount)
    return past.iloc[random.permutation(size) % (size // 3)].reset_index(drop=True), future


def identifiers(random, size, amount):
    frame, signal = _inputs(random, 3 * size)
    frame["account"] = random.choice(900_000_000, len(frame), replace=False) + 100_000_000
    return _parts(frame.assign(y=_outcome(random, signal, amount)), size)


CONTROLS = (plain, idle_dates)
TABLES = (*CONTROLS, trend, seasons, spells, repeated_customers, copies, identifiers)

"""One series' next values: the average of three kinds of exponential smoothing, which statsmodels fits.

They err in different ways, so their average beats choosing one of them:

- Theta: a level, with half the slope of the whole series, after taking out a fixed season;
- Holt: a level and a trend that follows the latest values, after taking out the same season;
- Holt-Winters: a level, a trend that dies away, and a season that may change.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

_LONGEST = 1_000
"""Only so many of the latest periods are used. Earlier ones have no weight left."""
_LONGEST_CHANGING_SEASON = 24
_BAND = 0.95
_PLAIN_STRENGTH = 0.9
_LIKELY, _SURE = 0.9, 0.9999
"""How sure a season must be: where the calendar suggests its length, and where many lengths are tried."""


@dataclass(frozen=True, eq=False)
class Forecast:
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray
    season: int
    """Its length in periods, or 1 if the series shows none."""


@dataclass(frozen=True, eq=False)
class _Season:
    length: int
    effects: np.ndarray
    """Per period, past and future: a factor if `multiplies`, and otherwise an amount."""
    multiplies: bool
    strength: float = 0.0
    """The share of its swings that is not chance."""

    def removed(self, values: np.ndarray) -> np.ndarray:
        effects = self.effects[: len(values)]
        return values / effects if self.multiplies else values - effects

    def restored(self, values: np.ndarray) -> np.ndarray:
        effects = self.effects[: len(values)]
        return values * effects if self.multiplies else values + effects


@dataclass(frozen=True, eq=False)
class _Member:
    path: np.ndarray
    """Per period: the forecast one period ahead for each past one, and then those of the future."""
    carry: np.ndarray
    """Per period ahead: how much of an error is still in the forecast that many periods later."""


def forecast_series(past: np.ndarray, season_length: int, periods: int) -> Forecast:
    """`past` has NaN for gaps, which may be at either end. The forecast starts after its last place."""
    known = np.flatnonzero(~np.isnan(past))
    values = past[known[0] : known[-1] + 1][-max(_LONGEST, 3 * season_length) :]
    ahead = len(past) - 1 - int(known[-1]) + periods
    if np.nanmin(values) == np.nanmax(values):
        level = np.full(periods, values[-1])
        return Forecast(level, level.copy(), level.copy(), season=1)
    # The optimiser works best on numbers near 1.
    scale = np.nanmean(np.abs(values))
    filled, season = _without_gaps(values / scale, season_length, ahead)
    members = _members(filled, season, ahead)
    path = np.mean([member.path for member in members], axis=0)
    margin = _margin(values / scale, path, members, season)
    lowest = 0 if np.nanmin(values) >= 0 else -np.inf
    middle, low, high = (np.maximum((path[-ahead:] + side * margin)[-periods:] * scale, lowest) for side in (0, -1, 1))
    return Forecast(middle, low, high, season.length)


def find_season(past: np.ndarray) -> int:
    """For periods that are only numbered: the length of the plainest season, or 1."""
    # The changes are tested, since the long swings of a wandering level would pass for a season.
    values = np.diff(_interpolated(past[np.argmax(~np.isnan(past)) :][-_LONGEST:]))
    values -= values.mean()
    lengths = range(2, min(len(values) // 3, 52) + 1)
    seasons = [season for length in lengths if (season := _season_of(values, length, 0, _SURE)).length > 1]
    # Any multiple of the true length fits about as well.
    enough = max([_PLAIN_STRENGTH, *(season.strength - 0.02 for season in seasons)])
    return next((season.length for season in seasons if season.strength >= enough), 1)


def _interpolated(values: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def _without_gaps(values: np.ndarray, length: int, ahead: int) -> tuple[np.ndarray, _Season]:
    """The values with each gap given the level on either side of it and its season's effect; and that season."""
    filled = _interpolated(values)
    season = _season_of(filled, length, ahead)
    for _ in range(3 if np.isnan(values).any() else 0):
        filled = season.restored(_interpolated(season.removed(values)))
        season = _season_of(filled, length, ahead)
    return filled, season


def _season_of(values: np.ndarray, length: int, ahead: int, confidence: float = _LIKELY) -> _Season:
    """By classical decomposition, if an F-test finds one. The effects are shrunk by the share that chance explains."""
    from scipy.stats import f
    from statsmodels.tsa.seasonal import seasonal_decompose

    multiplies, size = bool(values.min() > 0), len(values) + ahead
    neutral = 1.0 if multiplies else 0.0
    none = _Season(1, np.full(size, neutral), multiplies)
    if length == 1 or len(values) < 2 * length:
        return none
    parts = seasonal_decompose(values, "multiplicative" if multiplies else "additive", period=length)
    effects = parts.seasonal[:length]
    errors = (values / parts.trend if multiplies else values - parts.trend) - parts.seasonal
    errors = errors[~np.isnan(errors)]
    if len(errors) < 1.5 * length:
        # The moving average has left each effect with about one value, so a straight trend stands in for it.
        places = np.arange(len(values))
        slope = (values[-length:].mean() - values[:length].mean()) / (len(values) - length)
        trend = values.mean() + slope * (places - places.mean())
        swings = values / np.maximum(trend, values.min()) if multiplies else values - trend
        effects = np.bincount(places % length, swings) / np.bincount(places % length)
        errors = swings - effects[places % length]
    # The variance that the effects would have by chance alone.
    chance = errors @ errors / (len(errors) - length) / (len(errors) / length)
    if effects.var(ddof=1) <= f.ppf(confidence, length - 1, len(errors) - length) * chance + 1e-20:
        return none
    strength = float(1 - chance / effects.var(ddof=1))
    return _Season(length, np.resize(neutral + strength * (effects - neutral), size), multiplies, strength)


def _members(values: np.ndarray, season: _Season, ahead: int) -> list[_Member]:
    adjusted = season.removed(values)
    plain = [_theta(adjusted, ahead), _smoothed(adjusted, ahead, trend="add")]
    members = [*(_Member(season.restored(each.path), each.carry) for each in plain), _damped(values, season, ahead)]
    return [member for member in members if np.isfinite(member.path).all()]


def _damped(values: np.ndarray, season: _Season, ahead: int) -> _Member:
    """Holt-Winters. A positive series is fitted as logarithms, so that its trend and season are proportions."""
    changing = season.strength > 0.5 and season.length <= _LONGEST_CHANGING_SEASON
    form = {"seasonal": "add", "seasonal_periods": season.length} if changing else {}
    given = values if changing else season.removed(values)
    # In logarithms, a few values near 0 would outweigh all the others.
    as_logs = season.multiplies and given.min() > 0.02 * np.median(given)
    member = _smoothed(np.log(given) if as_logs else given, ahead, trend="add", damped_trend=True, **form)
    # Steep growth must not compound without bound.
    path = np.exp(np.minimum(member.path, np.log(10 * given.max()))) if as_logs else member.path
    return _Member(path if changing else season.restored(path), member.carry)


def _smoothed(values: np.ndarray, ahead: int, **form: Any) -> _Member:
    from statsmodels.tsa.holtwinters import ExponentialSmoothing

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # A fit that stops short of the best is still a sound forecast.
        warnings.simplefilter("ignore")
        fit = ExponentialSmoothing(values, **form).fit(use_brute=False, method="L-BFGS-B")
        path = np.append(fit.fittedvalues, fit.forecast(ahead))
    level, trend, season = (np.nan_to_num(fit.params[f"smoothing_{part}"]) for part in ("level", "trend", "seasonal"))
    later = np.arange(1, ahead + 1)
    damping = fit.params["damping_trend"] if form.get("damped_trend") else 1.0
    carry = level * (1 + trend * np.cumsum(damping**later))
    return _Member(path, carry + np.where(later % form.get("seasonal_periods", 1) == 0, season, 0))


def _theta(values: np.ndarray, ahead: int) -> _Member:
    """Simple smoothing with a drift, which Hyndman and Billah showed the Theta method to be."""
    simple, size = _smoothed(values, ahead), len(values)
    weight, slope = max(simple.carry[0], 1e-6), np.polyfit(np.arange(size), values, 1)[0]
    # The smoothed level lags behind a trend by this many periods.
    lag = (1 - (1 - weight) ** np.arange(size + 1)) / weight
    return _Member(simple.path + slope / 2 * np.append(lag[:-1], lag[-1] + np.arange(ahead)), simple.carry)


def _margin(values: np.ndarray, path: np.ndarray, members: list[_Member], season: _Season) -> np.ndarray:
    """Per period ahead: half the band's width.

    To the errors that smoothing itself expects, it adds the doubt about the trend and the members' disagreement.
    Without those, such bands hold only about 85% of what happens.
    """
    from scipy.stats import t

    size, later = len(values), np.arange(1, len(path) - len(values) + 1)
    # Where a series is positive, its errors grow with it.
    sizes = np.maximum(path, 0.5 * np.nanmin(values)) if season.multiplies else np.ones(len(path))
    errors = (values - path[:size]) / sizes[:size]
    errors = errors[~np.isnan(errors)]
    freedom = max(len(errors) - 2 - season.strength * (season.length - 1), 2)
    carry = np.mean([member.carry for member in members], axis=0)
    growth = 1 + np.append(0, np.cumsum(carry[:-1] ** 2)) + later**2 / size * np.maximum(carry[0], 0.3) ** 2
    expected = errors @ errors / freedom * growth * np.maximum(sizes[size:], 0.5 * sizes[size - 1]) ** 2
    disagreement = np.var([member.path[size:] for member in members], axis=0)
    return t.ppf((1 + _BAND) / 2, freedom) * np.sqrt(expected + disagreement)

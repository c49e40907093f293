"""What a clustering found, and what each cluster is like, in sentences."""

import numpy as np

from xlmine.errors import listing
from xlmine.insight.traits import Traits
from xlmine.reports.classify.findings import spoken
from xlmine.reports.cluster.clustered import Clustered

_WEAK, _FAIR, _STRONG = 0.25, 0.5, 0.7
"""The silhouettes from which a structure is usually called so."""
_ABOVE_CHANCE = 0.05
_NOTABLE, _CLEAR, _FAR = 0.35, 0.6, 1.5
"""How many standard deviations from the whole table's figure count as "rather high", "high" and "very high"."""
_MOST_TRAITS = 4
_TINY = 0.01


def findings(clustered: Clustered) -> list[str]:
    sizes, trials = clustered.sizes, clustered.model.predictor.trials
    low, high = int(sizes.min()), int(sizes.max())
    each = f"{low:,} to {high:,} rows" if low < high else f"{low:,} row{'s' * (low != 1)} each"
    made = f"The {sizes.sum():,} rows are sorted into {len(sizes)} clusters of {each}."
    if len(trials) > 1:
        made += f" Of {trials[0].k} to {trials[-1].k} clusters, that number separates them best."
    telling = [each.column.name for each in clustered.traits[:3] if each.separation >= 0.05]
    differ = [f"The clusters differ most in {listing(telling)}."] if telling else []
    return [made, _how_distinct(clustered), *differ]


def _is_distinct(clustered: Clustered) -> bool:
    found = clustered.separation
    return found.silhouette >= max(_WEAK, found.by_chance + _ABOVE_CHANCE)


def _how_distinct(clustered: Clustered) -> str:
    found = clustered.separation
    verdict = "They overlap"
    if _is_distinct(clustered):
        verdict = "They are " + (
            "well separated"
            if found.silhouette >= _STRONG
            else "fairly well separated"
            if found.silhouette >= _FAIR
            else "only loosely separated"
        )
    return (
        f"{verdict}: their silhouette is {found.silhouette:z.2f}, where 1 is perfect and evenly spread rows with no "
        f"groups at all would score {found.by_chance:z.2f}."
    )


def cautions(clustered: Clustered) -> list[str]:
    sizes, trials, labels = clustered.sizes, clustered.model.predictor.trials, clustered.model.labels
    said = []
    if not _is_distinct(clustered):
        said.append(
            "The rows do not fall into clearly separate groups in these inputs. Take the clusters as one convenient "
            f"way to divide them{', and ask for as many as you have a use for (--k)' * (len(trials) > 1)}."
            + " Fewer inputs, chosen for your purpose, often give clearer ones (--inputs)."
            * (len(clustered.model.inputs) > _MOST_TRAITS)
        )
    elif len(trials) > 1 and len(sizes) == clustered.options.max_k:
        said.append(
            f"The best number of clusters was the largest tried, {len(sizes)}, so more might be better still. Give "
            "the number (--k), or search further (--set max_k=20)."
        )
    if tiny := [
        label
        for label, size in zip(labels, sizes, strict=True)
        if size < _TINY * sizes.sum() and size < sizes.mean() / 10
    ]:
        said.append(
            f"{listing(tiny)} {'each hold' if tiny[1:] else 'holds'} under {_TINY:.0%} of the rows, which may be "
            "outliers and not a group. Check them, and cap outliers (--set outliers=cap) if they distort the rest."
        )
    return said


def descriptions(clustered: Clustered) -> list[list[str]]:
    """For each cluster, the few things that most set it apart from the whole table."""
    standing = np.abs([each.standing for each in clustered.traits])
    said = []
    for cluster, size in enumerate(clustered.sizes):
        ranked = np.argsort(-standing[:, cluster].round(9), kind="stable")[:_MOST_TRAITS]
        parts = [_trait(clustered, clustered.traits[i], cluster) for i in ranked if standing[i, cluster] >= _NOTABLE]
        said.append(parts or ["Close to the whole table in every input" if size else "No rows"])
    return said


def _trait(clustered: Clustered, traits: Traits, cluster: int) -> str:
    column, value, usual = traits.column, traits.values[cluster], traits.usual[cluster]
    if traits.states is not None:
        how = "always" if value == 1 else "nearly always" if value >= 0.9 else "mostly" if value > 0.5 else "often"
        share = "" if value == 1 else f"{min(value, 0.99):.0%}, against "
        return f"{column.name}: {how} {spoken(column.show(traits.states[cluster]))} ({share}{usual:.0%} overall)"
    standing, text = traits.standing[cluster], clustered.amounts[column.name].text
    side = (("early", "late") if column.kind == "date" else ("low", "high"))[int(standing > 0)]
    degree = "very " if abs(standing) >= _FAR else "" if abs(standing) >= _CLEAR else "rather "
    return f"{column.name}: {degree}{side} (average {text(value)}, against {text(usual)} overall)"

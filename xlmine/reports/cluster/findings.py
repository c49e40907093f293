"""What a clustering found, and what each cluster is like, in sentences."""

from xlmine.errors import counted, listing
from xlmine.insight.traits import Traits, says_the_same
from xlmine.notices import Notice, Remedy, Severity
from xlmine.reports.cluster.clustered import Clustered
from xlmine.reports.common.key_influencers import spoken

_WEAK, _FAIR, _STRONG = 0.25, 0.5, 0.7
"""The silhouettes from which a structure is usually called so."""
_ABOVE_CHANCE = 0.05
_NOTABLE, _CLEAR, _FAR = 0.35, 0.6, 1.5
"""How many standard deviations from the whole table's figure count as "rather high", "high" and "very high"."""
_MOST_TRAITS, _MOST_COMPARED = 4, 40
_TINY = 0.01


def findings(clustered: Clustered) -> list[str]:
    sizes, trials = clustered.sizes, clustered.model.predictor.trials
    low, high = int(sizes.min()), int(sizes.max())
    each = f"{low:,} to {high:,} rows" if low < high else f"{counted(low)} each"
    made = f"The {sizes.sum():,} rows are sorted into {len(sizes)} clusters of {each}."
    if len(trials) > 1:
        made += f" Of {trials[0].k} to {trials[-1].k} clusters, that number separates them best."
    found, headline = clustered.separation, separateness(clustered)[0]
    verb = f"are {headline}" if _is_distinct(clustered) else "overlap"
    said = [
        made,
        f"They {verb}: their silhouette is {found.silhouette:z.2f}, where 1 is perfect and evenly spread rows "
        f"with no groups at all would score {found.by_chance:z.2f}.",
    ]
    if telling := [each.column.name for each in clustered.traits[:3] if each.separation >= 0.05]:
        said.append(f"The clusters differ most in {listing(telling)}.")
    return said


def separateness(clustered: Clustered) -> tuple[str, Severity]:
    """How clearly the clusters stand apart, in a few words."""
    silhouette = clustered.separation.silhouette
    if not _is_distinct(clustered):
        return "overlapping", Severity.CAUTION
    if silhouette < _FAIR:
        return "only loosely separated", Severity.CAUTION
    return "well separated" if silhouette >= _STRONG else "fairly well separated", Severity.NOTE


def _is_distinct(clustered: Clustered) -> bool:
    found = clustered.separation
    return found.silhouette >= max(_WEAK, found.by_chance + _ABOVE_CHANCE)


def cautions(clustered: Clustered) -> list[Notice]:
    sizes, trials, labels = clustered.sizes, clustered.model.predictor.trials, clustered.model.labels
    said = []
    if not _is_distinct(clustered):
        sentence = (
            "The rows do not fall into clearly separate groups in these inputs. Take the clusters as one convenient "
            "way to divide them."
        )
        remedies = [Remedy("ask for as many as you have a use for", "k")] if len(trials) > 1 else []
        if len(clustered.model.inputs) > _MOST_TRAITS:
            remedies.append(Remedy("choose fewer inputs, which often gives clearer ones", "inputs"))
        said.append(Notice("clusters-overlap", sentence, *remedies))
    elif len(trials) > 1 and len(sizes) == clustered.options.max_k:
        sentence = f"The best number of clusters was the largest tried, {len(sizes)}, so more might be better still."
        remedies = [Remedy("give the number", "k"), Remedy("search further", "options", f"max_k={2 * len(sizes)}")]
        said.append(Notice("most-clusters-tried", sentence, *remedies))
    least = min(_TINY * sizes.sum(), sizes.mean() / 10)
    if tiny := [label for label, size in zip(labels, sizes, strict=True) if size < least]:
        sentence = (
            f"{listing(tiny)} {'each hold' if tiny[1:] else 'holds'} under {_TINY:.0%} of the rows, which may be "
            "outliers and not a group."
        )
        remedy = Remedy("cap outliers if they distort the rest", "options", "outliers=cap")
        said.append(Notice("tiny-cluster", sentence, remedy))
    return said


def descriptions(clustered: Clustered) -> list[list[str]]:
    """For each cluster, the few things that most set it apart from the whole table."""
    return [
        _described(clustered, cluster) or ["Close to the whole table in every input" if size else "No rows"]
        for cluster, size in enumerate(clustered.sizes)
    ]


def _described(clustered: Clustered, cluster: int) -> list[str]:
    """A trait that several columns share is said once."""
    notable = [each for each in clustered.traits if abs(each.standing[cluster]) >= _NOTABLE]
    repeats: dict[Traits, int] = {}

    def rank(each: Traits) -> tuple[float, int]:
        """Of equal traits, the briefest is likely the root of the others: "No", before "No internet service"."""
        state = "" if each.states is None else each.column.show(each.states[cluster])
        return -round(abs(each.standing[cluster]), 9), len(state)

    for each in sorted(notable, key=rank)[:_MOST_COMPARED]:
        if same := next((said for said in repeats if says_the_same(said, each, cluster)), None):
            repeats[same] += 1
        elif len(repeats) < _MOST_TRAITS:
            repeats[each] = 0
    return [
        _trait(clustered, each, cluster)
        + (f", as {counted(count, 'other column')} also {'shows' if count == 1 else 'show'}" if count else "")
        for each, count in repeats.items()
    ]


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

"""The JSON of a model that an earlier release saved, brought to the current format."""

from typing import Any

from xlmine.saved import Json, require


def upgraded(model: Json) -> Json:
    require(model["version"] >= 1, "its version is unknown")
    if model["version"] == 1:
        # Steps move columns about, so only without them is it plain whose training counts are whose.
        counts = [] if model["steps"] else [spread["counts"] for spread in model["baseline"]]
        model = model | {"version": 2, "predictor": _predictor(model["predictor"], model, counts)}
    return model


def _predictor(old: Json, model: Json, counts: list[list[int]]) -> Json:
    """Version 1 spread the fields of a predictor's parts among its own. Trees are stored as they were."""
    new = old | {"design": _design(old["design"], counts)} if "design" in old else dict(old)
    stored_rows = {"design": new.get("design"), "values": old.get("rows")}
    match old["kind"]:
        case "logistic" | "linear":
            new["linear"] = new | {"form": "linear"}
        case "svm" if old["kernel"]["name"] == "linear":
            new["machine"] = new | {"form": "linear"}
        case "svm":
            new["machine"] = new | {"form": "kernel", "vectors": stored_rows}
        case "knn":
            new |= {"stored": stored_rows, "y": old["answers"], "classes": len(model["target"]["levels"])}
        case "neural-net":
            new["layers"] = [[layer["weights"], layer["biases"]] for layer in old["layers"]]
            new["target"] = old["target"] and [old["target"]["centre"], old["target"]["scale"]]
        case "network":
            new["nodes"] = [node | {"bins": node.get("states")} for node in old["nodes"]]
            new["strengths"] = [node["strengths"] for node in old["nodes"]]
        case "average":
            new["members"] = [_member(member, model, counts) for member in old["members"]]
    return new


def _member(old: Json, model: Json, counts: list[list[int]]) -> Json:
    own = [counts[index] for index in old["inputs"]] if counts else []
    return old | {"predictor": _predictor(old["predictor"], model, own)}


def _design(terms: list[Json], counts: list[list[int]]) -> Json:
    return {
        "terms": [
            _category(term["slots"], term["blank"], counts[index] if counts else [])
            if "slots" in term
            else term | {"term": "number"}
            for index, term in enumerate(terms)
        ]
    }


def _category(slots: list[int], blank: list[float], counts: list[int]) -> dict[str, Any]:
    """Version 1 kept the categories' shares only if training had no blanks. Otherwise they come from `counts`, the
    training rows that were blank and in each category, or failing that are taken to be equal."""
    shares, flagged = blank, max(slots, default=-1) < len(blank) - 1
    if flagged:
        rows = [0.0 for _ in blank]
        for slot, count in zip([len(blank) - 1, *slots], counts or [0, *(1 for _ in slots)], strict=True):
            if slot >= 0:
                rows[slot] += count
        shares = [count / sum(rows) for count in rows] if sum(rows) else blank
    return {"term": "category", "slots": slots, "shares": shares, "flagged": flagged}

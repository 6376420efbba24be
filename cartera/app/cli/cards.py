"""A version, in a few lines."""

from typing import TYPE_CHECKING

from cartera.app.cli.output import cell, note, say, say_json

if TYPE_CHECKING:
    from cartera_client import Client, Model
    from cartera_client.shapes import Headline


def label(model: "Model") -> str:
    """What to type to mean this version."""
    return f"{model['name']}@{model['version']}"


def heading(model: "Model") -> str:
    return f"{label(model)} ({model['family']}, {'live' if model['live'] else 'not live'})"


def chosen(client: "Client", wanted: str) -> "Model":
    """The version that was asked for. It is named aloud, since the newest may not be live."""
    model = client.model(wanted)
    if model["status"] == "ready":
        note(f"Using {heading(model)}.")
    return model


def say_model(model: "Model", as_json: bool) -> None:
    if as_json:
        return say_json(model)
    if model["status"] != "ready":
        return say(f"The fit {model['id']} is {model['status']}. {model['error'] or ''}")
    facts = [
        ("id", model["id"]),
        *model["summary"].items(),
        ("features", ", ".join(model["features"])),
        *(("left out", line) for line in _left_out(model)),
        ("cutoff", model["cutoff"]),
        ("train", _headline(model["train"])),
        ("test", _headline(model["test"])),
        *(("warning", f"{each['code']}: {each['message']}") for each in model["warnings"]),
    ]
    width = max(len(name) for name, _ in facts)
    lines = (f"  {name:{width}}  {cell(value)}" for name, value in facts if cell(value))
    return say("\n".join([heading(model), *lines]))


def _left_out(model: "Model") -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for each in model["left_out"]:
        by_reason.setdefault(each["reason"], []).append(each["feature"])
    return [f"{reason}: {', '.join(features)}" for reason, features in by_reason.items()]


def _headline(part: "Headline | None") -> str | None:
    if part is None:
        return None
    rows = f"{part['rows']:,} rows"
    return rows if part["auc"] is None else f"AUC {part['auc']:.3f} on {rows}"

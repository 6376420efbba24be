"""The commands about keys."""

from typing import Annotated, Literal

import typer

from cartera.app.cli.connection import connected
from cartera.app.cli.options import AsJson
from cartera.app.cli.output import minute_of, note, say, say_json, say_table

commands = typer.Typer(help="Make, list and revoke keys.", no_args_is_help=True)


@commands.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    role: Annotated[Literal["scorer", "analyst", "admin"], typer.Option()],
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    with connected(context) as client:
        made = client.create_key(name, role)
    note(f"Made {made['id']}. Its key is never shown again.")
    return say_json(made) if as_json else say(made["key"])


@commands.command("list")
def list_keys(context: typer.Context, as_json: AsJson = False) -> None:
    """List the keys, without their secrets."""
    with connected(context) as client:
        found = list(client.keys())
    if as_json:
        return say_json(found)
    rows = [
        {
            "id": each["id"],
            "name": each["name"],
            "role": each["role"],
            "made (UTC)": minute_of(each["created_at"]),
            "revoked": minute_of(each["revoked_at"]),
        }
        for each in found
    ]
    return say_table(rows, "No key but the admin's. Make one with: cartera keys create NAME")


@commands.command()
def revoke(
    context: typer.Context, id: Annotated[str, typer.Argument(help="The key's id.")]
) -> None:
    """Revoke a key."""
    with connected(context) as client:
        client.revoke_key(id)
    note(f"Revoked {id}.")

"""The `cartera` command.

It must start quickly, so its modules import the client and the service only once they need them.
"""

from typing import Annotated

import typer

from cartera.app.backup import commands as backups
from cartera.app.cli import data, fitting, keys, running, scoring, versions

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Rich's help would take longer to load than all the rest.
    rich_markup_mode=None,
)
for _module in (running, data, fitting, versions, scoring, backups):
    app.add_typer(_module.commands)
app.add_typer(keys.commands, name="keys")


@app.callback()
def cartera(
    url: Annotated[str | None, typer.Option(envvar="CARTERA_URL", help="A server.")] = None,
    key: Annotated[str | None, typer.Option(envvar="CARTERA_KEY", help="Your key for it.")] = None,
) -> None:
    """Fit a credit model, put it live, and score applicants.

    With no server named, a command works on this machine's data folder.
    """

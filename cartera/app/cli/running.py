"""The commands that run the service."""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def demo(
    exit: Annotated[bool, typer.Option("--exit", help="Stop instead of serving on.")] = False,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default 8000, or any free one.")
    ] = None,
) -> None:
    """Fit a tree to a real loan book, and score an applicant."""
    from cartera.app.demo.tour import tour

    tour(port, keep_serving=not exit)


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many API processes.")] = 1,
    jobs: Annotated[bool, typer.Option(help="Run a job worker beside the API.")] = True,
) -> None:
    """Migrate the database, then serve the API."""
    from cartera.app import server
    from cartera.app.cli.settings import usable_settings

    usable_settings()
    server.serve(host, port, workers, jobs)


@commands.command()
def worker() -> None:
    """Run a job worker alone."""
    from cartera.app import server
    from cartera.app.cli.settings import usable_settings

    usable_settings()
    server.run_worker()

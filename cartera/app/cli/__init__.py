"""The `cartera` command. Each command imports what it needs, so that `--help` is quick."""

from typing import Annotated

import typer

app = typer.Typer(
    help="Fit a credit model, put it live, and score applicants.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Port = Annotated[int, typer.Option(min=1, max=65535)]


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many API processes.")] = 1,
    jobs: Annotated[bool, typer.Option(help="Run a job worker beside the API.")] = True,
) -> None:
    """Migrate the database, then serve the API."""
    from cartera.app import server

    server.serve(host, port, workers, jobs)


@app.command()
def worker() -> None:
    """Run a job worker alone."""
    from cartera.app import server

    server.run_worker()


@app.command()
def demo(
    exit: Annotated[bool, typer.Option("--exit", help="Stop instead of serving on.")] = False,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default 8000, or any free one.")
    ] = None,
) -> None:
    """Fit a tree to a real loan book, and score an applicant."""
    from cartera.app.demo.tour import tour

    tour(port, keep_serving=not exit)

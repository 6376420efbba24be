"""`python -m cartera` is the `cartera` command."""

from cartera.app.cli import app

if __name__ == "__main__":
    app(prog_name="cartera")

"""What the templates are given to work with."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def environment() -> Environment:
    return Environment(
        loader=PackageLoader("cartera.app.web"), autoescape=True, undefined=StrictUndefined
    )

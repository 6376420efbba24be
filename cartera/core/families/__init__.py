"""The kinds of model. Each is one folder, and one line in `cartera.core.catalog`."""

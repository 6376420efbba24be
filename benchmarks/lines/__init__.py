"""One module for each group of lines, with a `run()` that yields its results."""

"""An instance in one file, and back: `cartera backup` and `cartera restore`."""

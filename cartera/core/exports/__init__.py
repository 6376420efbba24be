"""A model in forms that work elsewhere, and the way back in."""

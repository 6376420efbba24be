"""A first look at the product, on a bundled loan book."""

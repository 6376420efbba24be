"""A view as CSV, as text and as SVG. Whatever users wrote stays text in each."""

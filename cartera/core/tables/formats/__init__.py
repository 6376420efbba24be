"""One reader for each format, each a call to a library."""

"""Where the data is in a sheet or a text file."""

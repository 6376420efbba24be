"""Other ways to serve a model, each run as a process of its own."""

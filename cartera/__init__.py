"""Credit scoring: fit a model, put it live, and score applicants."""

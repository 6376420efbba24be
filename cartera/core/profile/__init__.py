"""What is in a dataset, and what each column says of the outcome, before any fit."""

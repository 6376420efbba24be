"""The log of decisions, and what people do with it."""

"""Model versions: what they hold, and which is live."""

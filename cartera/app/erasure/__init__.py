"""Forgetting applicants."""

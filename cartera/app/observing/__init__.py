"""Logs and metrics for operators. Neither ever holds a key or an applicant's values."""

"""Scoring a file of applicants."""

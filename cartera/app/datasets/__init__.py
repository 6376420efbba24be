"""Uploaded loans."""

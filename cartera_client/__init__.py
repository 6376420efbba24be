"""A client for Cartera."""

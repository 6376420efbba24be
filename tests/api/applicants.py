"""Two applicants from either end of the made-up book."""

SAFE = {"income": 60000.0, "debt": 0.1, "age": 60, "home": "own", "guarantor": "yes"}
RISKY = {"income": 9000.0, "debt": 0.7, "age": 22, "home": "rent", "guarantor": "no"}

"""Whether a model still works: drift, backtests, fairness and challengers."""

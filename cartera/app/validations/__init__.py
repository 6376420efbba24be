"""Estimating the error of a model by fitting it again on resampled rows."""

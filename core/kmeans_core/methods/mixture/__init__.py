"""Gaussian mixtures, plain and Bayesian."""

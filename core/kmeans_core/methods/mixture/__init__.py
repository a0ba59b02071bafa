"""Finite mixtures: Gaussian mixtures and latent classes on one EM, and the Bayesian mixture."""

"""Tests of the baselines and of the command that runs them."""

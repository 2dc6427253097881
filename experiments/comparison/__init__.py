"""Rivno beside its baselines. `parts` says what is compared, and the rest how."""

"""The studies of docs/experiments.md. Each module declares its plots."""

from . import delay, devices, estimators, failures, grain, presplit, strategies, topology, transfers

_MODULES = (strategies, presplit, grain, transfers, estimators, topology, delay, devices, failures)
STUDIES = {module.__name__.rpartition(".")[2]: module.PLOTS for module in _MODULES}

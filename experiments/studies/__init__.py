"""The studies of docs/experiments.md. Each module declares its plots."""

from . import delay, devices, estimators, grain, presplit, strategies, topology, transfers

STUDIES = {
    module.__name__.rpartition(".")[2]: module.PLOTS
    for module in (strategies, presplit, grain, transfers, estimators, topology, delay, devices)
}

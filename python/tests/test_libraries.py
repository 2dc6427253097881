"""The libraries that take a pool."""

import os
from typing import Any

import dynesty
import emcee
import joblib
import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

import rivno
import rivno.joblib


def test_emcee_gives_its_serial_chain(pool: rivno.Executor) -> None:
    data = np.random.default_rng(1).normal(3, 1, 50_000)
    start = np.random.default_rng(2).random((16, 2))

    def chain(pool: rivno.Executor | None) -> Any:
        sampler = emcee.EnsembleSampler(
            16, 2, lambda x: -((data[::1000] - x[0]) ** 2).sum() - x[1] ** 2, pool=pool
        )
        sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(3).get_state()), 50)
        return sampler.get_chain()

    assert np.array_equal(chain(pool), chain(None))


def test_dynesty_finds_the_evidence_of_the_eggbox(pool: rivno.Executor) -> None:
    def log_likelihood(x: Any) -> Any:
        return (2 + np.cos(5 * np.pi * (x - 0.5)).prod()) ** 5

    # In two dimensions a grid gives the integral too.
    cosines = np.cos(5 * np.pi * ((np.arange(2000) + 0.5) / 2000 - 0.5))
    evidence = np.log(np.exp((2 + np.outer(cosines, cosines)) ** 5).mean())
    assert evidence == pytest.approx(235.88, abs=0.05)

    sampler = dynesty.NestedSampler(
        log_likelihood, lambda u: u, 2, nlive=300, bootstrap=0, enlarge=1.25,
        pool=pool, rstate=np.random.default_rng(1),
    )  # fmt: skip
    sampler.run_nested(dlogz=0.1, print_progress=False)
    assert sampler.results.logzerr[-1] < 0.3
    assert sampler.results.logz[-1] == pytest.approx(evidence, abs=3 * sampler.results.logzerr[-1])


def test_joblib_and_scikit_learn(pool: rivno.Executor) -> None:
    features, labels = load_iris(return_X_y=True)
    serial = cross_val_score(RidgeClassifier(), features, labels)
    with joblib.parallel_config(backend="rivno", pool=pool):
        assert np.array_equal(cross_val_score(RidgeClassifier(), features, labels), serial)
        parents = joblib.Parallel()(joblib.delayed(os.getppid)() for _ in range(500))
        assert parents == [os.getpid()] * 500
        with pytest.raises(ZeroDivisionError):
            joblib.Parallel()(joblib.delayed(divmod)(1, i - 50) for i in range(100))
        squares = joblib.Parallel(2, return_as="generator")(
            joblib.delayed(pow)(i, 2) for i in range(100)
        )
        assert list(squares) == [i * i for i in range(100)]

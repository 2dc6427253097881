"""A finished comparison, as lines of text and as JSON."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict

from .runner import Comparison, Samples, evaluate, seconds


def lines(comparison: Comparison, samples: Samples) -> Iterator[str]:
    for name, runs in samples.items():
        time = seconds(runs)
        spread = f"{time.least:.3f} to {time.most:.3f} in {len(runs)} runs"
        kernel = f", {runs[0].run['kernel']}" if "kernel" in runs[0].run else ""
        yield f"  {name:<14}{time.median:7.3f} s  {spread if len(runs) > 1 else 'one run'}{kernel}"
    for ratio in comparison.ratios:
        reference, figure = evaluate(ratio, samples)
        yield (
            f"  {ratio.name} of {ratio.subject} against {reference}: "
            f"{figure.median:.3f} ({figure.least:.3f} to {figure.most:.3f})"
        )


def record(comparison: Comparison, samples: Samples) -> dict[str, object]:
    variants = [
        {
            "name": variant.name,
            "command": shlex.join(variant.command),
            "result": samples[variant.name][0].result,
            "seconds": asdict(seconds(samples[variant.name])),
            "runs": [sample.run for sample in samples[variant.name]],
        }
        for variant in comparison.variants
    ]
    ratios = [
        {"name": ratio.name, "subject": ratio.subject, "reference": reference, **asdict(figure)}
        for ratio in comparison.ratios
        for reference, figure in [evaluate(ratio, samples)]
    ]
    return {"title": comparison.title, "contenders": variants, "ratios": ratios}

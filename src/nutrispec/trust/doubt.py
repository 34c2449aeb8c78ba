"""The limit on a method's own doubt."""

import numpy as np

from nutrispec.method import Fit, Task
from nutrispec.numerics import even_sample, group_count
from nutrispec.numerics.threshold_sweep import threshold_sweep
from nutrispec.trust.limits import outlier_limit

_MARGIN = 1.25  # past nearly all held-out doubts, so that about 1% of sound rows are lost to it
_MOST_ROWS = 2000  # enough for a quantile of the final fit's doubt
_MOST_REFUSED = 0.05  # of held-out rows, however many untaught foods a lower limit would refuse
_REFUSAL_COST = 1.5  # over 1, so that nothing is refused where taught and untaught foods score alike
_SMOOTHING = 0.05  # of the scores' deviation; it puts the limit in the middle of a gap between them


def doubt_limit(fit: Fit, task: Task, reach: float) -> tuple[float | None, tuple[str, ...]]:
    """The limit that `fit.doubt` asks for, and sentences on it for the report. `reach` scales the default."""
    if (rule := fit.doubt) is None:
        return None, ()
    doubt = np.asarray(fit.held_out.doubt)
    if rule.threshold is None and rule.acceptance is None:
        limit = reach * float(outlier_limit(doubt, _MARGIN, group_count(task.groups)))
        return limit if rule.untaught is None else parting_limit(doubt, rule.untaught, limit), ()
    limit, why = (rule.threshold, "") if rule.threshold is not None else _from_share(fit, task)
    accepts = f"which accepts {np.mean(doubt <= limit):.0%} of the held-out training rows"
    return max(limit, 1e-12), (
        f"Rows with {rule.name} above {limit:.3g} are rejected, {accepts}. {why}".strip(),
    )


def parting_limit(taught: np.ndarray, untaught: np.ndarray, lenient: float) -> float:
    """The limit with the greatest weighted Youden index: untaught rows refused, less taught rows refused."""
    from scipy.special import expit

    strictest = np.quantile(taught, 1 - _MOST_REFUSED)
    limits = np.linspace(strictest, max(lenient, np.median(untaught)), 200)[:, None]
    width = _SMOOTHING * np.concatenate([taught, untaught]).std() + 1e-12
    gained, lost = (expit((scores - limits) / width).mean(axis=1) for scores in (untaught, taught))
    return max(float(limits[np.argmax(gained - _REFUSAL_COST * lost), 0]), 1e-12)


def _from_share(fit: Fit, task: Task) -> tuple[float, str]:
    """The doubt that accepts a share of the rows: the share asked for, or that of the NIR paper's sweep."""
    assert fit.doubt is not None and fit.doubt.acceptance is not None
    doubt = np.asarray(fit.held_out.doubt)
    share = fit.doubt.acceptance
    limit = float(np.quantile(doubt, share, method="inverted_cdf"))
    why = ""
    if fit.doubt.sweep and (energy := task.energy) is not None:
        values = fit.held_out.value
        swept = threshold_sweep(doubt, energy.stated(values) - energy.implied(values)).crossing()
        if swept is None:
            why = f"The p-value sweep has no crossing of 0.05, so the {100 * share:g}th percentile of U is used."
        else:
            why = f"The last threshold of the sweep with a p-value of 0.05 or more is {swept:.3g}."
            limit = swept
            share = float(np.mean(doubt <= swept))
    if task.axis is not None:  # final networks have offsets of their own, which held-out folds cannot show
        own = fit.predictor.estimate(task.x[even_sample(len(doubt), _MOST_ROWS)]).doubt
        limit = max(limit, float(np.quantile(np.asarray(own), share)))
    return limit, why

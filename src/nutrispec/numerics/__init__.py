"""The numerical core: linear algebra, ridge regression, kernels, folds and metrics."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.numerics.bootstrap import resampled, with_interval
    from nutrispec.numerics.error_scale import ErrorScale, ExponentPrior, fit_power_law
    from nutrispec.numerics.folds import group_folds
    from nutrispec.numerics.groups import (
        clearly_lower,
        group_count,
        group_means,
        group_votes,
        stratified_sample,
    )
    from nutrispec.numerics.kernels import nystrom, orthogonalised
    from nutrispec.numerics.linalg import (
        Array,
        Landmarks,
        eigen,
        principal_axes,
        row_products,
        separable_filter,
        softmax,
        unit_rows,
    )
    from nutrispec.numerics.metrics import (
        error_against_acceptance,
        is_zero,
        mape_floor,
        regression_metrics,
        rmse,
        share,
    )
    from nutrispec.numerics.missing import missing_patterns, near_patterns
    from nutrispec.numerics.paper_metrics import (
        WORST_SHARE,
        Errors,
        rank_correlation,
        top_share,
        weighted_mean,
    )
    from nutrispec.numerics.records import join_rows
    from nutrispec.numerics.ridge import (
        RidgeFit,
        Solution,
        cross_validated_ridge,
        group_blocks,
        marginal_deviance,
        ridge_path,
        solve,
    )
    from nutrispec.numerics.rows import even_sample, random_sample, row_blocks
    from nutrispec.numerics.search import Subset, floating_search
    from nutrispec.numerics.threshold_sweep import SIGNIFICANCE
else:
    __getattr__ = on_first_use(__name__)

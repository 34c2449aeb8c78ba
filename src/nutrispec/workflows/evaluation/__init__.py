"""Cross-validation, and the studies of both papers."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.workflows.evaluation.comparison import confused_pairs, paired_difference
    from nutrispec.workflows.evaluation.imaging_tables import TITLES
    from nutrispec.workflows.evaluation.importance import wavelength_importance
    from nutrispec.workflows.evaluation.paper_study import (
        ALL,
        EQUAL,
        EQUAL_ACCEPTANCE,
        GUARDS,
        OWN_RULE,
        POOLED,
        RECONSTRUCTING,
        errors_of,
        predictor_count,
        selections,
        starred,
        subject,
    )
    from nutrispec.workflows.evaluation.result import Evaluation
    from nutrispec.workflows.evaluation.splits import check_unseen, make_splits
else:
    __getattr__ = on_first_use(__name__)

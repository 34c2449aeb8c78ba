"""Answers that enter the log of predictions before they are given."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from fastapi import HTTPException

from nutrispec.errors import InputError
from nutrispec.model import Model
from nutrispec.server.lanes import Answer
from nutrispec.workflows.routine import log_predictions


def logged(work: Callable[[], Answer], model: Model, log: Path | None) -> Answer:
    """The work's answer. One that cannot be logged is not given, and only the console learns the log's path."""
    answer = work()
    if log is not None:
        try:
            log_predictions(model, pd.DataFrame(answer["predictions"]), log)
        except (InputError, OSError) as error:
            logging.getLogger("uvicorn.error").error("%s", error)
            raise HTTPException(503, "The server cannot write its log, so it gives no result.") from error
    return answer

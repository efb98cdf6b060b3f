"""NumPy, with ml_dtypes for bf16."""

from collections.abc import Iterator

import numpy as np

from bench.case import Case, Spelling, wanted

from . import Attempt, repeated

VERSION = np.__version__


def attempt(case: Case, spelling: Spelling) -> Attempt:
    arrays = case.arrays()
    return Attempt(repeated(spelling, *wanted(spelling, arrays)), lambda: arrays["out"])


def attempts(case: Case, _threads: int) -> Iterator[Attempt]:
    return (attempt(case, spelling) for spelling in case.numpy)

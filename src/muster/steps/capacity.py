"""Whether work fits in one Lambda."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from muster.steps.world import World


class TooLarge(Exception):
    """The work is for Spark."""


def check_size(world: World, expanded_bytes: int) -> None:
    if world.spark_above is not None and expanded_bytes > world.spark_above:
        raise TooLarge


@contextmanager
def within_means(world: World) -> Iterator[None]:
    """Running out of memory or disk is TooLarge too, wherever there is Spark to turn to."""
    try:
        yield
    except Exception as error:
        full = getattr(error, "errno", None) == errno.ENOSPC or "No space left on device" in str(error)
        if world.spark_above is not None and (full or isinstance(error, MemoryError)):
            raise TooLarge from error
        raise

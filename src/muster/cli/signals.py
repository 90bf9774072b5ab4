"""Ends a command cleanly on Ctrl-C, on SIGTERM, and when its terminal closes."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
INTERRUPTED = 130  # the exit status that shells give to Ctrl-C


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """Turn the first signal into KeyboardInterrupt, and ignore later ones, which would cut the clean-up short."""
    interrupted = False

    def interrupt(number: int, frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        for one in _SIGNALS:
            signal.signal(one, signal.SIG_IGN)
        # No SQL runs before the engine has been imported, and importing it here would load DuckDB only to stop it.
        if stop := getattr(sys.modules.get("muster.engine"), "stop", None):
            stop()
        raise KeyboardInterrupt

    for one in _SIGNALS:
        if signal.getsignal(one) != signal.SIG_IGN:  # as under nohup
            signal.signal(one, interrupt)
    try:
        yield
    except (KeyboardInterrupt, Exception):
        if not interrupted:
            raise
        sys.exit(INTERRUPTED)  # cleaning up may fail too, as by writing to a terminal that has gone

"""`muster preview`: the stack's own steps over memory. With every file in hand, nothing has to wait."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from muster.config.feeds import Project
from muster.intake.check import check
from muster.ledger.jobs import Job, Next, next_for
from muster.local.memory import FixedTeams, MemoryBucket, MemoryTable, MemoryWorkflows
from muster.ports import Team
from muster.steps.admit import admit, give_up
from muster.steps.intake import intake
from muster.steps.parse import EventBucket, EventObject, ObjectCreated, parse
from muster.steps.settle import Fault, settle
from muster.steps.world import World

_SMALL_BYTES = 10_000_000


class Preview:
    def __init__(self, project: Project, scratch: Path) -> None:
        self._buckets = {feed.team: MemoryBucket(feed.team) for feed in project.feeds.values()}
        teams = FixedTeams([Team(name, name) for name in self._buckets])
        results = MemoryBucket("results", scratch)
        self.world = World(project, MemoryTable(), results, self._buckets.__getitem__, MemoryWorkflows(), teams)

    def run(self, files: Sequence[tuple[str, str, Path]], progress: Callable[[str], None]) -> None:
        """Each file is a bucket, a key and a path. They count as uploaded in this order."""
        periods: dict[str | None, list[tuple[str, Next]]] = {}
        for bucket, key, file in files:
            version = self._buckets[bucket].add(key, file.resolve())
            execution, event = version.etag, ObjectCreated(EventBucket(bucket), EventObject(key, version=version.id))
            if (state := parse(self.world, execution, event)).next == "intake":
                periods.setdefault(state.period, []).append((execution, state))
        # A small file keeps one core busy, and a large one all of them.
        small = all(file.stat().st_size < _SMALL_BYTES for *_, file in files)
        pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1) if small else 1)
        try:
            worked = pool.map(partial(self._work, progress), periods.values())
            # What the pages need is loaded while the files are read, and not before or after, with a core idle.
            from muster.reports.pages import compile_templates
            from muster.steps.overview import refresh

            compile_templates(self.world.project)
            list(worked)
        finally:
            pool.shutdown(cancel_futures=True)
        progress("Making the overview and the forecast")
        refresh(self.world)

    def _work(self, progress: Callable[[str], None], uploads: list[tuple[str, Next]]) -> None:
        """Of one period."""
        world, period = self.world, uploads[0][1].period
        assert period is not None
        progress(f"Checking the files of {period}")
        # The last feed is read beside the building of the others, which fills the moments when either uses one core.
        last = list(world.project.feeds)[-1]
        with ThreadPoolExecutor(1) as beside:
            ahead = {run: beside.submit(intake, world, state, check) for run, state in uploads if state.feed == last}
            for feed in world.project.feeds:
                for execution, state in uploads:
                    if state.feed == feed:
                        read = ahead[execution].result() if execution in ahead else intake(world, state, check)
                        if admit(world, execution, read).next == "wait":
                            give_up(world, execution, period)
                self._build(progress, period, feed)

    def _build(self, progress: Callable[[str], None], period: str, feed: str) -> None:
        ledger = self.world.store.ledger(period)
        if claim := ledger.feed(feed).claim:
            progress(f"Building {feed} for {period}")
            job = next_for(ledger, claim.execution, self.world.results.name).job
            assert job is not None
            settle(self.world, claim.execution, job, self._run(job))

    def _run(self, job: Job) -> Fault | None:
        from muster.steps.tables import report, tables

        built = tables(self.world, job)
        if built.outcome == "to report":
            built = report(self.world, job)
        return None if built.outcome == "built" else Fault("BuildFailed", built.reason)

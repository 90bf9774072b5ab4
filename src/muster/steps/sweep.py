"""Rule 8, Sweep: find what no living execution is going to do, and have it done.

A quiet sweep is one scan of the table and one listing of each bucket, and a look at each parked execution.
"""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

import msgspec
from msgspec import structs

from muster.config.names import is_ignored
from muster.ledger import rules
from muster.ledger.deadlines import late, mark_overdue
from muster.ledger.events import OverviewOutdated
from muster.ledger.model import Ledger, shapes_of
from muster.ledger.uploads import MAX_TRIES, Record, Upload, uploads_in
from muster.ports import Team
from muster.steps.parse import EventBucket, EventObject, ObjectCreated, new_record
from muster.steps.replay import advance, publish, replay, start_rebuild
from muster.steps.standing import INDEX, standing_of
from muster.steps.status import is_pending
from muster.steps.world import World

EVENT_DELAY = timedelta(minutes=2)  # how long an upload's own event may still be on its way
STRAGGLERS = timedelta(days=1)  # how long after an object's removal a stalled publisher might put it back

Chore = Callable[[], object]


def sweep(world: World, death: str | None = None) -> None:
    """`death` is the input of the execution whose end has brought the sweep forward."""
    errors = []
    for chore in _chores(world, death):
        try:
            chore()
        except Exception as error:  # one period's trouble must not starve the rest
            errors.append(error)
    if errors:
        raise ExceptionGroup(f"{len(errors)} chores of the sweep failed; the first: {errors[0]!r}", errors)


def _chores(world: World, death: str | None) -> Iterator[Chore]:
    ledgers, records = world.store.everything()
    for ledger in ledgers.values():
        yield partial(_tend, world, ledger)
    pending = [record for record in records if is_pending(record, ledgers.get(record.period))]
    for record in pending:
        yield partial(_chase, world, record)
    known, found = {record.upload.id for record in records}, list[Record]()
    for team in world.teams.all():
        yield partial(_discover, world, team, known, death, found)
    if death is None:
        yield partial(_alert_late, world, ledgers, records + found, pending + found)
        yield partial(_check_overview, world, ledgers, records)


def _tend(world: World, ledger: Ledger) -> None:
    period, dead = ledger.period, []
    for state in ledger.feeds.values():
        dead += [execution for execution in state.waiters if world.workflows.state(execution) == "ended"]
        if state.claim and state.claim.started:
            match world.workflows.state(state.claim.execution):
                case "ended":
                    dead.append(state.claim.execution)
                case "unknown":  # not visible yet, which makes this a no-op, or so long dead that AWS has forgotten it
                    start_rebuild(world, period, state.claim.execution)
        if state.published_at and world.now() - state.published_at < STRAGGLERS:
            publish(world, period, [key for key in state.exposed if not (state.result and key in state.result.files)])

    def bury(latest: Ledger) -> None:
        for execution in dead:
            rules.release(latest, execution)

    if dead:
        advance(world, period, bury, renew=False)
    else:
        replay(world, ledger)


def _chase(world: World, record: Record) -> None:
    state = world.workflows.state(record.execution)
    if state == "unknown":
        _start(world, record)
    elif state == "ended" and is_pending(record, world.store.ledger(record.period)):
        if record.tries < MAX_TRIES:
            check_again(world, record, record.tries + 1)
        else:
            reason = f"{record.tries} executions died checking it. The last was {record.execution}."
            _change_if_same(world, record, status="failed", reason=reason, details="")


def check_again(world: World, record: Record, tries: int = 1) -> Record:
    """Returns the record as stored: another's, if it has changed since it was read."""
    execution = f"upload-{record.upload.id}-{record.period.strip('-')}-{record.version}"
    feed = world.project.feeds.get(record.name.feed) if record.name else None
    status = "valid" if record.status == "valid" and feed and record.reading == feed.reading else "checking"
    latest = _change_if_same(world, record, execution=execution, tries=tries, status=status)
    if latest.execution == execution:
        _start(world, latest)
    elif latest.status == "checking":
        _chase(world, latest)  # another got there first, perhaps the Parse of an execution that has since died
    return latest


def _change_if_same(world: World, seen: Record, **changes: object) -> Record:
    def change(latest: Record | None) -> Record:
        return structs.replace(seen, **changes) if latest is None or latest == seen else latest

    return world.store.change_record(seen.period, seen.upload.id, change)


def _discover(world: World, team: Team, known: set[str], death: str | None, found: list[Record]) -> None:
    """There is no watermark: a multipart upload is dated at its start, and may appear long after."""
    versions = [version for version in world.bucket(team.bucket).versions() if not is_ignored(version.key)]
    for upload in dict.fromkeys(upload for _, upload in uploads_in(team, versions)):
        if upload.id not in known and (death is None or _is_lost(world, upload, death)):
            found.append(adopt(world, upload))


def _is_lost(world: World, upload: Upload, death: str) -> bool:
    """A death in the middle of a burst must not double every execution that has yet to reach Parse."""
    if world.now() - upload.modified > EVENT_DELAY:
        return True
    try:
        return msgspec.json.decode(death, type=_Started).detail.object.key == upload.key
    except msgspec.DecodeError:
        return False


def adopt(world: World, upload: Upload) -> Record:
    """Record an upload whose event never came, and start its execution."""
    record = new_record(world, upload, "")
    return check_again(world, record) if record.name else _change_if_same(world, record)


class _Started(msgspec.Struct):
    detail: ObjectCreated


def _start(world: World, record: Record) -> None:
    upload = record.upload
    event = _Started(ObjectCreated(EventBucket(upload.bucket), EventObject(upload.key, upload.etag, upload.version)))
    world.workflows.start(record.execution, msgspec.json.encode(event).decode())


def _check_overview(world: World, ledgers: dict[str, Ledger], records: list[Record]) -> None:
    now, page = standing_of(world.project, ledgers, records, world.now()), world.results.head(INDEX)
    if now.grid and not (page and page.stamp == now.stamp):
        world.store.announce(OverviewOutdated(period=None, feed=None, team=None, upload=None))


def _alert_late(world: World, ledgers: dict[str, Ledger], records: list[Record], pending: list[Record]) -> None:
    since = world.store.first_seen(world.project.feeds)
    last_upload = max((record.upload.modified for record in records), default=None)
    arriving = {(record.period, record.name.feed) for record in pending if record.name}
    for period, feed in late(world.project, ledgers, since, last_upload, world.now()):
        if (period, feed) not in arriving:
            advance(world, period, partial(mark_overdue, feed=feed, shapes=shapes_of(world.project)), renew=False)

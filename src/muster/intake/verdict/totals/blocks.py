"""Sorts out the totals of each block of a table, with as few walks down it as will do."""

from collections.abc import Set
from dataclasses import replace

from muster.intake.relations import stored
from muster.intake.verdict import left_out
from muster.intake.verdict.scan import Block, Scan
from muster.intake.verdict.totals import routine, unmarked
from muster.intake.verdict.totals.candidates import Names, end_of_trial, find_candidates, is_counted
from muster.intake.verdict.totals.edges import Edges, edges_of
from muster.intake.verdict.totals.kinds import Kind
from muster.intake.verdict.totals.sums import Terms, gather
from muster.intake.verdict.totals.walk import LOOK_BACK, Sorted, Walk

_PROOF = 20  # rows of data, that show a label to be a name


def sort_out(scan: Scan, not_data: str) -> Sorted:
    """Decide every row that could be a total. The rows of the relation `not_data` count for nothing."""
    terms, found = Terms([name for name, column in scan.columns.items() if column.is_number]), Sorted()
    for block in scan.blocks:
        edges = edges_of(scan, block, is_counted(not_data))
        candidates = find_candidates(scan, block, not_data, _names(scan, block, not_data, terms), edges.last)
        own = _sort_block(scan, block, candidates, not_data, terms) if candidates else Sorted()
        if not own.wrong and not own.routine:
            _add_unmarked(scan, block, edges, not_data, own)
        found.totals += own.totals
        found.routine += own.routine
        found.wrong |= own.wrong
        found.doubtful += own.doubtful
        found.footers += own.footers
        found.exact_sums += own.exact_sums
        found.below_total += own.below_total
    return found


def _add_unmarked(scan: Scan, block: Block, edges: Edges, not_data: str, found: Sorted) -> None:
    """Look among the rows that passed for data. Those that a total has counted are proven to be data."""
    totals = set(found.totals)
    found.exact_sums = [] if totals else unmarked.subtotals(scan, edges)
    found.doubtful = [ordinal for ordinal in found.doubtful if ordinal not in found.exact_sums]
    if found.exact_sums or found.doubtful:
        return
    has_total_of_all = found.total_of_all is not None
    found.exact_sums = unmarked.grand_total(scan, block, edges, is_counted(not_data), totals, has_total_of_all)
    if found.total_of_all is not None and not found.exact_sums:
        found.below_total = unmarked.below_total(scan, edges, found.total_of_all, totals)


def _sort_block(scan: Scan, block: Block, candidates: str, not_data: str, terms: Terms) -> Sorted:
    stop = routine.end_of_trial(scan, block, candidates)
    if stop and (found := _sort_by_trial(scan, block, candidates, not_data, terms, stop)):
        return found
    if not (walk := _walk(scan, terms, gather(scan, block, candidates, not_data, terms))):
        return Sorted()
    return (walk.found.wrong and _sort_by_headings(scan, block, candidates, not_data, terms)) or walk.found


def _sort_by_headings(scan: Scan, block: Block, candidates: str, not_data: str, terms: Terms) -> Sorted | None:
    """Walk again with each group's heading as a place where a total's rows may begin, as groups may be nested."""
    headings = f"""FROM {scan.marked} WHERE {block.holds()}
                   AND _ordinal IN (SELECT ordinal FROM {not_data} WHERE why = '{left_out.GROUP}')"""
    if not (starts := {at for (at,) in scan.db.execute(f"SELECT _ordinal {headings}").fetchall()}):
        return None
    both = stored(scan.db, f"FROM {candidates} UNION ALL BY NAME {headings}")
    walk = _walk(scan, terms, gather(scan, block, both, not_data, terms), totals=starts)
    if not walk or walk.found.wrong:
        return None
    return replace(walk.found, totals=[ordinal for ordinal in walk.found.totals if ordinal not in starts])


def _sort_by_trial(scan: Scan, block: Block, candidates: str, not_data: str, terms: Terms, stop: int) -> Sorted | None:
    """Walk the candidates before `stop`. If they show which of the later ones need no weighing, walk only the rest."""
    tried = f"(FROM {candidates} WHERE _ordinal < {stop})"
    if not (trial := _walk(scan, terms, gather(scan, block._replace(stop=stop), tried, not_data, terms))):
        return None

    def walk_without(settled: str, totals: Set[int] = frozenset()) -> Sorted:
        others = stored(scan.db, f"FROM {candidates} WHERE _ordinal NOT IN (FROM {settled})")
        gathered = gather(scan, block, others, f"(SELECT ordinal FROM {not_data} UNION ALL FROM {settled})", terms)
        walk = _walk(scan, terms, gathered, trial.habits_seen(), totals)
        return walk.found if walk else Sorted()

    if looks := routine.proven_looks(scan, tried, trial.found.refusing):
        alike = routine.later_alike(scan, candidates, looks, stop)
        # Beside all the rows, and not only the trial's, the first may yet add up. If not, the verdict is certain.
        if routine.proven_looks(scan, tried, (found := walk_without(alike)).refusing):
            found.doubtful += [ordinal for (ordinal,) in scan.db.execute(f"FROM {alike}").fetchall()]
            return found
    elif looks := routine.proven_looks(scan, tried, [*trial.found.totals, *trial.found.wrong]):
        totals, landmarks = routine.settle(scan, block, candidates, not_data, terms, looks, LOOK_BACK)
        return replace(walk_without(totals, landmarks), routine=[totals])
    return None


def _walk(
    scan: Scan, terms: Terms, gathered: str | None, habits: Set[Kind] = frozenset(), totals: Set[int] = frozenset()
) -> Walk | None:
    """Walk the candidates, given any `habits` and `totals` that are known already."""
    if not gathered:
        return None
    walk = Walk(scan, terms, gathered, habits, totals)
    # What the file does elsewhere may settle the rows that were in doubt.
    if names := walk.names_seen():
        walk = Walk(scan, terms, gathered, habits, totals, names)
    if (walk.habits_seen() - habits) & walk.unsettled:
        walk = Walk(scan, terms, gathered, habits | walk.habits_seen(), totals, names)
    return walk


def _names(scan: Scan, block: Block, not_data: str, terms: Terms) -> Names:
    """Try the start of a block that has very many candidates, and return the labels that were only ever data there.

    A supplier called Total Energies may be in a million rows, and weighing each of them would take minutes.
    """
    if not (stop := end_of_trial(scan, block)):
        return Names()
    start = block._replace(stop=stop)
    candidates = find_candidates(scan, start, not_data, Names())
    if not candidates or not (gathered := gather(scan, start, candidates, not_data, terms)):
        return Names()
    walk = Walk(scan, terms, gathered, habits=set(), totals=set())
    proven = [
        label for label, count in walk.as_data.items() if label and count >= _PROOF and label not in walk.set_apart
    ]
    return Names(proven, stop)

"""python -m tests.intake.reports COUNT: random reports with totals and notes give exactly their rows, or a refusal."""

import random
import sys
from decimal import Decimal

from tests.intake.files import FORMATS, as_text, read

FEEDS = [
    "store:text day:date product:text qty:integer amount:decimal",
    "store:text? day:date? product:text? qty:integer? amount:decimal",
    "store:text product:text amount:decimal",
    "day:date amount:decimal",
    "product:text qty:integer",
]
HEAD = ["store", "day", "product", "qty", "amount"]
PRODUCTS = ["Nut", "Bolt", "Washer", "Pipe", "Cap", "Valve", "Total Care", "Sum of Us"]
SUBTOTALS = [
    lambda store: [store, "", "Total"],
    lambda store: [store, "2013-03-31", "Subtotal"],
    lambda store: [f"{store} Total", "", ""],
    lambda store: [store, "2013-03-31", f"Total for {store}"],
    lambda store: ["", "", "Zwischensumme"],
    lambda store: ["", "", ""],
    lambda store: [store, "", "Result"],
]
TOTALS = [["Total", "", ""], ["All", "2013-03-31", "Grand total"], ["", "", "Total March 2013"], ["", "", ""]]
NOTES = ["Source: the stock system", "These figures may change without notice.", "Printed on 2 April", "Page 1 of 1"]


def report(pick):
    """The lines of a report, each with whether it is data."""
    lines, subtotal = [], pick.choice([None, *SUBTOTALS])

    def sums(rows):
        return [str(sum(int(row[3]) for row in rows)), str(sum(Decimal(row[4]) for row in rows))]

    for store in pick.sample(["North", "South", "East", "West"], pick.randint(1, 4)):
        rows = [
            [
                store,
                f"2013-03-{pick.randint(1, 28):02}",
                product,
                str(pick.randint(1, 40)),
                f"{pick.uniform(-9, 99):.2f}",
            ]
            for product in pick.sample(PRODUCTS, pick.randint(1, 5))
        ]
        lines += [(row, True) for row in rows]
        lines += [(subtotal(store) + sums(rows), False)] if subtotal else []
        lines += [([""] * 5, False)] * (pick.random() < 0.2)
    data = [row for row, is_data in lines if is_data]
    lines += [(pick.choice(TOTALS) + sums(data), False)] * (pick.random() < 0.7)
    if pick.random() < 0.2:
        means = [f"{Decimal(total) / len(data):.{places}f}" for total, places in zip(sums(data), (0, 2), strict=True)]
        lines.append((["All", "2013-03-31", "Average", *means], False))
    notes = pick.sample(NOTES, pick.randint(0, 2))
    return lines + [([text, "", "", "", ""], False) for text in ["", *notes] if notes]


def is_read_rightly(seed):
    """Fails on any other rows than the report's own. Returns False for a refusal, which must be about a total."""
    pick = random.Random(seed)
    lines, columns = report(pick), pick.choice(FEEDS)
    write = FORMATS[pick.choice(["csv"] * 8 + ["xlsx", "html", "utf-16"])]
    verdict, found = read(write([HEAD, *(row for row, _ in lines)]), columns)
    if not verdict.ok:
        assert "total" in verdict.reason, (seed, verdict.reason)
        return False
    places = [HEAD.index(word.partition(":")[0]) for word in columns.split()]
    data = [[*row[:4], as_text(Decimal(row[4]))] for row, is_data in lines if is_data]
    assert found == [",".join(row[at] for at in places) for row in data], seed
    others = [number for number, (_, is_data) in enumerate(lines, 2) if not is_data]
    blank_at_end = others[-1:] if not any(lines[-1][0]) else []
    assert [one.row for one in verdict.left_out] in (others, others[: len(others) - len(blank_at_end)]), seed
    return True


if __name__ == "__main__":
    refused = [seed for seed in range(int(sys.argv[1])) if not is_read_rightly(seed)]
    print(f"None was misread, and {len(refused)} were refused: {refused}")

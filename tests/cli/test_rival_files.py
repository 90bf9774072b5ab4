"""Of several files for one feed and period, the newer counts, and the command names the others."""

import os

import pytest
from click.testing import CliRunner

from muster.cli.app import app
from muster.cli.deliveries import deliveries
from muster.operations.route import route
from tests import months, small
from tests.memory import Memory
from tests.offline import Offline

PLAIN = "sales_2013_01.csv"


def preview_folder(tmp_path, older, newer, seconds_apart):
    (folder := tmp_path / "in").mkdir()
    for name, units, age in ((older, 1, 0), (newer, 2, seconds_apart)):
        (folder / name).write_text(small.csv(units))
        os.utime(folder / name, (1e9 + age, 1e9 + age))
    feeds = small.project(tmp_path / "feeds", small.feed("sales"))
    done = CliRunner().invoke(app, ["preview", str(folder), "--out", str(tmp_path / "out"), "--feeds", str(feeds)])
    return done, [row["units"] for row in months.table(tmp_path / "out", "sales", "2013-01")]


@pytest.mark.parametrize(
    ("older", "newer", "seconds_apart"),
    [
        (PLAIN, "sales_2013_01 (1).csv", 60),
        (PLAIN, "sales_2013_01 corrected.csv", 60),
        ("sales_2013_01 corrected.csv", PLAIN, 60),
        (PLAIN, "sales_2013_01 (1).csv", 0),  # as when both come out of one archive
    ],
)
def test_the_newer_file_of_a_folder_counts_and_the_other_is_named(tmp_path, older, newer, seconds_apart):
    done, units = preview_folder(tmp_path, older, newer, seconds_apart)
    assert (units, done.exit_code) == ([2], 0)
    assert f"Not used: {older}: {newer} counts instead" in done.stdout


def test_waiting_for_a_file_fails_if_it_loses_to_one_from_before_the_command(tmp_path):
    stack = Offline(small.project(tmp_path, small.feed("sales")))
    stack.send("sales", "sales_2013_01_v2.csv", small.csv(2))
    stack.send("sales", PLAIN, small.csv(1))

    def exit_code(*keys):
        return stack.ask("status", sent=[{"bucket": "sales", "key": key} for key in keys]).status.exit_code

    assert (exit_code(PLAIN), exit_code(PLAIN, "sales_2013_01_v2.csv")) == (1, 0)


def test_waiting_fails_if_a_folders_older_file_wins_because_the_newer_had_been_sent_before(tmp_path):
    stack, newer = Offline(small.project(tmp_path, small.feed("sales"))), "sales_2013_01 corrected.csv"
    stack.send("sales", newer, small.csv(2))
    stack.send("sales", PLAIN, small.csv(1))
    stack.send("sales", newer, small.csv(2))
    status = stack.ask("status", sent=[{"bucket": "sales", "key": key} for key in (PLAIN, newer)]).status
    assert (small.units(stack), [one.file for one in status.unused], status.exit_code) == ([1], [newer], 1)


def test_a_folder_is_sent_in_the_order_of_building_and_named_files_in_the_order_given(tmp_path):
    folder, services = months.write_month(tmp_path, "2013-01"), Memory().services
    named = [folder / months.name(feed, "2013-01") for feed in ("sales", "warehouse", "shipping")]
    for paths, teams in (([folder], ["shipping", "warehouse", "sales"]), (named, ["sales", "warehouse", "shipping"])):
        assert [one.bucket for one in deliveries(paths, lambda keys: route(services, keys))[0]] == teams

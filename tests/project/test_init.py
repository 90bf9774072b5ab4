import shutil
import tomllib

import pytest
from click.testing import CliRunner

from muster.cli.app import app
from muster.config.template import team_blocks
from muster.emulator.deploy import read_template
from muster.errors import MusterError
from muster.operations.deploy_check import problems
from muster.project import scaffold
from tests import months
from tests.intake.files import xlsx


def init(*arguments):
    return CliRunner().invoke(app, ["init", *map(str, arguments)], catch_exceptions=False)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_a_draft_from_her_files_reads_them_and_has_her_teams(tmp_path, preview):
    hours = "Timesheet\nEmployee No;Work Day;Hours;Größe;Shifts;Note\n"
    hours += "0017;13.03.2026;7,5;L;1;late, again\n0018;02.03.2026;8;M;2;\n"
    (tmp_path / "Time Sheets March 2026.csv").write_text(hours)
    (tmp_path / "rates_2026_03.xlsx").write_bytes(xlsx([["grade", "rate"], ["Senior staff", 40]]))
    init(tmp_path / "mine", "--from", tmp_path / "Time Sheets March 2026.csv", tmp_path / "rates_2026_03.xlsx")

    feeds = tomllib.loads((tmp_path / "mine" / "feeds" / "feeds.toml").read_text())["feeds"]
    assert feeds["rates"]["columns"] == {"grade": "text", "rate": "decimal"}
    assert feeds["time_sheets"]["dated_by"] == "work_day"
    assert list(feeds["time_sheets"]["columns"].values()) == [
        *("code", "date", "decimal", "code", "integer"),
        {"type": "text", "optional": True},
    ]
    template = read_template(tmp_path / "mine" / "template.yaml")
    assert sorted(team_blocks(template)) == ["rates", "time_sheets"]
    assert problems(tmp_path / "mine" / "feeds", template) == []
    done = preview({"Time Sheets March 2026.csv": hours}, tmp_path / "mine" / "feeds")
    assert [row["hours"] for row in months.table(done.out, "time_sheets", "2026-03")] == [7.5, 8]


def test_init_writes_over_nothing(tmp_path):
    (tmp_path / "template.yaml").write_text("mine")
    with pytest.raises(MusterError, match=r"already has template\.yaml"):
        init(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["template.yaml"]


def test_an_upgrade_brings_musters_changes_and_keeps_hers(tmp_path, monkeypatch):
    mine, newer = tmp_path / "mine", tmp_path / "newer"
    init(mine)
    shutil.copytree(mine, newer)
    template = mine / "template.yaml"
    additions = (months.ROOT / "samples" / "extensions" / "additions.yaml").read_text().partition("Resources:\n")[2]
    edit(template, "Outputs:\n", f"{additions}\nOutputs:\n")
    edit(template, "rate(30 minutes)", "rate(5 minutes)")
    edit(template, "NumberOfWorkers: 3", "NumberOfWorkers: 9")
    edit(template, "Layers: [!Ref CodeLayer, !Ref FeedsLayer]", "Layers: [!Ref CodeLayer, !Ref FeedsLayer, !Ref Hers]")
    edit(mine / "feeds" / "feeds.toml", "5 days", "9 days")
    edit(mine / "statemachines" / "tables.asl.json", "Builds", "Her own")
    edit(newer / "template.yaml", "Outputs:\n", "  Added:\n    Type: AWS::SQS::Queue\n\nOutputs:\n")
    edit(newer / "template.yaml", "Timeout: 240", "Timeout: 300")
    edit(newer / "template.yaml", "NumberOfWorkers: 3", "NumberOfWorkers: 4")
    edit(
        newer / "template.yaml",
        "Layers: [!Ref CodeLayer, !Ref FeedsLayer]",
        "Layers: [!Ref New, !Ref CodeLayer, !Ref FeedsLayer]",
    )
    edit(newer / "template.yaml", "Value: !Ref EventBus", "Value: !GetAtt EventBus.Name")
    edit(newer / "team.yaml", "DaysAfterInitiation: 7", "DaysAfterInitiation: 3")
    shutil.rmtree(newer / "events")
    monkeypatch.setattr(scaffold, "bundled", lambda: newer)

    done = init(mine)

    merged = read_template(template)
    resources = merged["Resources"]
    assert {"Added", "ReturnsTeam", "TallySubscription"} <= resources.keys()
    assert resources["SweepSchedule"]["Properties"]["ScheduleExpression"] == "rate(5 minutes)"
    assert [resources["SparkJob"]["Properties"][key] for key in ("Timeout", "NumberOfWorkers")] == [300, 9]
    assert [layer["Ref"] for layer in merged["Globals"]["Function"]["Layers"]] == [
        "New",
        "CodeLayer",
        "FeedsLayer",
        "Hers",
    ]
    assert "Fn::GetAtt" in merged["Outputs"]["EventBus"]["Value"]
    assert resources["MainRole"] == read_template(newer / "template.yaml")["Resources"]["MainRole"]
    assert "# A fourth team." in template.read_text()
    assert done.stderr.splitlines() == [
        "template.yaml: you and muster have both changed Resources.SparkJob.Properties.NumberOfWorkers. Yours is kept."
    ]
    assert "9 days" in (mine / "feeds" / "feeds.toml").read_text()
    assert "Her own" in (mine / "statemachines" / "tables.asl.json").read_text()
    assert (mine / "team.yaml").read_text() == (newer / "team.yaml").read_text()
    assert not list((mine / "events").iterdir())


def test_a_definition_that_muster_drops_stays_in_use_if_it_was_changed_or_copied(tmp_path, monkeypatch):
    older, mine = tmp_path / "older", tmp_path / "mine"
    init(older)
    for machine in ("Sales", "Warehouse", "Tables"):
        shutil.copy(older / "statemachines" / "tables.asl.json", older / "statemachines" / f"old-{machine}.json")
        named = f"_{machine}\n      DefinitionUri: statemachines/"
        edit(older / "template.yaml", f"{named}tables.asl.json", f"{named}old-{machine}.json")
    with monkeypatch.context() as patched:
        patched.setattr(scaffold, "bundled", lambda: older)
        init(mine)
    edit(mine / "statemachines" / "old-Sales.json", "Builds", "My own")
    own = "  Own:\n    Properties: {DefinitionUri: statemachines/old-Tables.json}\n"
    edit(mine / "template.yaml", "Outputs:\n", f"{own}\nOutputs:\n")

    notes = init(mine).stderr.splitlines()

    resources = read_template(mine / "template.yaml")["Resources"]
    assert resources["SalesPipeline"]["Properties"]["DefinitionUri"] == "statemachines/old-Sales.json"
    assert resources["WarehousePipeline"]["Properties"]["DefinitionUri"] == "statemachines/tables.asl.json"
    assert sorted(file.name for file in mine.glob("statemachines/old-*")) == ["old-Sales.json", "old-Tables.json"]
    assert [note.partition(":")[0] for note in notes] == [
        "statemachines/old-Sales.json",
        "statemachines/old-Tables.json",
    ]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('team = "sales"', 'team = "export"', "template.yaml has no block for it"),
        ('pipeline = "Sales"', 'pipeline = "Export"', "no state machine named ${AWS::StackName}_Export"),
        ("unit_cost = ", "cost = ", 'stock.sql: Binder Error: Referenced column "unit_cost"'),
        ("region = ", "area = ", "sold_by_day.sql"),
        ('value = "units"', 'value = "unit"', "Did you mean 'units'"),
        ('on_hand = "integer"', 'on_hand = { type = "integer", default = "none" }', "`default` of the column on_hand"),
        ("timezone", "timezon", "feeds.toml: the top of the file: unknown key"),
    ],
)
def test_what_would_fail_at_month_end_is_found_at_deploy(tmp_path, old, new, told):
    found = problems(months.feeds_with(tmp_path, (old, new)), read_template(months.ROOT / "template.yaml"))
    assert told in " ".join(found)

"""How long the functions take to import, as `sam build` ships them and without their bytecode."""

from statistics import median

from benchmarks.measure import row, table
from muster.emulator.process import embedded_aws
from tests.heavy.sam import Sam, cold_import, copy_project, functions
from tests.months import ROOT

TO_THE_ANSWER = ("ledger", "intake", "relay", "notify")


def cold_starts(bench):
    with embedded_aws() as emulator:
        Sam(project := copy_project(ROOT, bench.work / "project"), emulator)("build")
    seconds, coordinating = {}, set()
    for name, function in functions(project).items():
        for bytecode in (True, False):
            runs = [cold_import(project, function, bench.work / str(bytecode), bytecode) for _ in range(3)]
            seconds[name, bytecode] = median(run.seconds for run in runs)
        if not {"duckdb", "numpy"} & set(runs[0].modules) and name != "portal":
            coordinating.add(name)

    def spread(names, bytecode):
        times = [seconds[name, bytecode] for name in names]
        return f"{min(times):.2f} to {max(times):.2f} s"

    table("Importing", "As shipped", "Without bytecode")
    for what, names in (
        ("A function that only coordinates, and loads neither DuckDB nor NumPy", coordinating),
        ("A data function", functions(project).keys() - coordinating - {"portal"}),
    ):
        row(what, spread(names, True), spread(names, False))
    row("The portal", *(f"{seconds['portal', bytecode]:.2f} s" for bytecode in (True, False)))
    totals = (sum(seconds[name, bytecode] for name in TO_THE_ANSWER) for bytecode in (True, False))
    row(f"The {len(TO_THE_ANSWER)} between an upload and its answer, together", *(f"{one:.2f} s" for one in totals))

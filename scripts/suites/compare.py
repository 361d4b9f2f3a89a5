# SPDX-License-Identifier: GPL-2.0
"""make compare: each defect and each cost, on the stock and the patched kernel."""

import re

from build.kernels import Build
from common import Error, say
from guest.machines import MACHINES
from suites import runner
from suites.results import Result

MEASUREMENT = re.compile(r"# compare:" + r"\|".join([r" *([^|\n]*?) *"] * 4) + "$", re.M)
HEADINGS = ["", "Case", "Machine", "Stock", "Patched", "Right value", ""]
# Rows with these subjects get a table of their own, with a column for each machine.
COSTS = {"accesses": "Register accesses: stock -> patched (at most)",
         "instructions": "Instructions: stock -> patched (ratio)"}
# The patched drivers may take this many instructions for each 100 of stock's.
INSTRUCTION_BUDGET = 105


def measurements(result: Result) -> dict[tuple[str, str], tuple[str, str]]:
    """Map each (subject, case) that a test printed to (measured, right value)."""
    return {(defect, case): (measured, right)
            for defect, case, measured, right in MEASUREMENT.findall(result.log)}


def rows(stock: Result, patched: Result) -> list[list[str]]:
    def cell(result: Result, key: tuple[str, str]) -> str:
        if key in measurements(result):
            return measurements(result)[key][0]
        if result.status == "skip":
            return "skipped"
        return f"({result.reason[:40] or ('passed' if result.status == 'pass' else 'failed')})"

    printed = measurements(stock) | measurements(patched)
    if not printed and "fail" in (stock.status, patched.status):
        printed = {("no figure", patched.name): ("", "")}
    verdict = {"pass": "fixed" if stock.status == "fail" else "", "skip": "not run",
               "fail": "STILL WRONG" if stock.status == "fail" else "NOW WRONG"}[patched.status]
    return [[*key, patched.machine, cell(stock, key), cell(patched, key), right, verdict]
            for key, (_, right) in printed.items()]


def layout(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in lines)


def defect_table(body: list[list[str]]) -> str:
    def order(row: list[str]) -> tuple[str, str, int]:
        return row[0], row[1], list(MACHINES).index(row[2])

    return layout([HEADINGS, *sorted(body, key=order)])


def cost_cell(stock: str, patched: str, bound: str) -> str:
    if not (stock.isdigit() and patched.isdigit()):
        return f"{stock} -> {patched}"
    if bound:
        note, limit = bound, min(int(stock), int(bound))
    else:
        note = f"{int(patched) / max(int(stock), 1):.2f}"
        limit = int(stock) * INSTRUCTION_BUDGET // 100
    return f"{stock} -> {patched} ({note})" + " TOO MANY" * (int(patched) > limit)


def cost_table(title: str, body: list[list[str]]) -> str:
    cells = {(row[1], row[2]): cost_cell(*row[3:6]) for row in body}
    machines = [name for name in MACHINES if any(row[2] == name for row in body)]
    cases = sorted({row[1] for row in body},
                   key=lambda case: re.sub(r"\d+", lambda number: number[0].zfill(9), case))
    return layout([[title, *machines],
                   *([case, *(cells.get((case, name), "") for name in machines)]
                     for case in cases)])


def table(stock: list[Result], patched: list[Result]) -> str:
    before = {(result.name, result.machine): result for result in stock}
    body = [row for result in patched for row in rows(before[result.name, result.machine], result)]
    if not body:
        raise Error("no test printed a '# compare:' line")
    defects = [row for row in body if row[0] not in COSTS]
    tables = [defect_table(defects)] if defects else []
    for kind, title in COSTS.items():
        if costs := [row for row in body if row[0] == kind]:
            tables.append(cost_table(title, costs))
    return "\n\n".join(tables)


def run(selection: runner.Selection, stock: Build, patched: Build) -> None:
    runner.clear_results()
    found = []
    for build in (stock, patched):
        tasks = selection.selftests(build, patched, "pmu_defect*")
        if not tasks:
            raise Error("no pmu_defect* selftest matches")
        say(f"Measuring the {build.label} kernel ...")
        found.append(runner.execute(tasks, lambda result: None))
        for result in found[-1]:
            if result.name.startswith("guest/"):
                raise Error(f"{build.label} kernel on {result.machine}: {result.reason}")
    print(table(*found))

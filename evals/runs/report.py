"""An experiment as a table and as a page, alone or beside another."""

import statistics
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evals.runs.experiment import Results
from evals.runs.outcome import GATES, Outcome, figures, solved
from fixgate.api.html import stylesheet
from fixgate.core.text import visible


def failed_gates(run: Outcome) -> list[str]:
    return [gate.__name__ for gate in GATES if gate(run) is False]


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def headline(results: Results) -> str:
    good, total = sum(map(solved, results.outcomes)), len(results.outcomes)
    if results.setup.model is None:
        return f"{good} of {total} replays passed every gate. This shows that the plumbing works; it is no solve rate."
    return f"{results.setup.model} solved {good} of {total} runs ({good / (total or 1):.1%})."


def means(results: Results) -> dict[str, float | None]:
    rows = [{gate.__name__: gate(run) for gate in GATES} | figures(run) for run in results.outcomes]
    columns = {key: [row[key] for row in rows if row[key] is not None] for key in (rows[0] if rows else ())}
    return {key: statistics.mean(value or 0 for value in values) if values else None for key, values in columns.items()}


def table(results: Results) -> str:
    titles = ["run", "gates", "hidden", "calls", "tokens", "cost, $", "time, s", "size / reference"]
    rows = [titles, ["---"] * len(titles)]
    for run in results.outcomes:
        hidden = {None: "none", True: "passed", False: "failed"}[run.hidden_passed]
        gates = f"FAILED {', '.join(failed_gates(run))}" if failed_gates(run) else "passed"
        rows.append([f"{run.name} {run.repeat + 1}", gates, hidden, *map(number, figures(run).values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join([*(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows), "", headline(results)])


def page(*experiments: Results) -> str:
    loader = FileSystemLoader(Path(__file__).parent)
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template("report.html")
    names = sorted({run.name for each in experiments for run in each.outcomes})
    rows = {name: [[run for run in each.outcomes if run.name == name] for each in experiments] for name in names}
    shares = {name: {sum(map(solved, runs)) / len(runs) for runs in sides if runs} for name, sides in rows.items()}
    helpers = {each.__name__: each for each in (headline, means, number, figures, failed_gates, visible)}
    differing = [name for name in names if len(shares[name]) > 1]
    return template.render(
        experiments=experiments, rows=rows, differing=differing, style=Markup(stylesheet()), **helpers
    )

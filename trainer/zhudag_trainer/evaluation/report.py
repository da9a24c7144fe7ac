"""The HTML report: one file that loads nothing and runs nothing."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from zhudag.cli.terminal import printable
from zhudag_trainer.evaluation.examples import OUTCOMES
from zhudag_trainer.evaluation.results import UNNAMED, Results
from zhudag_trainer.evaluation.summary import number


def report(results: Results) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "one_line": lambda text: printable(" ".join(text.splitlines()))}
    return templates.get_template("report.html").render(results=results, outcomes=OUTCOMES, unnamed=UNNAMED)

"""The trainer's commands, which `zhudag` finds through an entry point. Slow imports wait until a command runs."""

import typer

from zhudag_trainer.cli import evaluate, learn, models, train

app = typer.Typer()
app.command()(learn.learn)
app.command()(train.train)
app.add_typer(evaluate.app)
app.add_typer(models.app, name="models")

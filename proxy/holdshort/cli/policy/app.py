import typer

from holdshort.cli.policy import authoring, checking, explain, replay

app = typer.Typer(no_args_is_help=True, help="Check, test, explain and draft a policy.")
app.command()(checking.check)
app.command("test")(checking.run_tests)
app.command()(explain.explain)
app.command()(replay.replay)
app.command()(checking.packs)
app.command()(authoring.schema)
app.command("import")(authoring.import_)

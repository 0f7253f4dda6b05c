"""The `audit` command. Each subcommand imports what it needs when it runs, so that help is quick."""

import io
from pathlib import Path
from typing import NoReturn

import click

from auditor.cli import process
from auditor.cli.console import COULD_NOT_RUN, PASSED, complain, described, note, say

_PATH = click.Path(path_type=Path, readable=False)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="regression-auditor", message="%(prog)s %(version)s")
def audit() -> None:
    """Audit a linear regression: find what is wrong, try the cures, and write the report.

    \b
    Exit codes:
      0  the audit ran and the gate passed
      1  the audit ran and the gate failed
      2  the audit could not run or finish
    """


@audit.command()
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True, type=_PATH)
@click.option("--out", metavar="DIR", type=_PATH, help="Output folder. [default: reports/<config's name>]")
@click.option("--data", metavar="PATH", help="Audit this data in place of the config's.")
@click.option(
    "--format",
    "formats",
    metavar="LIST",
    multiple=True,
    help="Any of html,pdf,json,junit,markdown. [default: html,pdf,json]",
)
@click.option(
    "--fail-on",
    type=click.Choice(["fail", "warn", "never"], case_sensitive=False),
    help="The status that fails the gate. [default: fail]",
)
@click.option(
    "-q", "--quiet", is_flag=True, help="Print nothing for a model that passes the gate and meets `require`."
)
def run(
    configs: tuple[Path, ...],
    out: Path | None,
    data: str | None,
    formats: tuple[str, ...],
    fail_on: str | None,
    quiet: bool,
) -> int:
    """Audit each config and write its report."""
    from auditor.api.job import Overrides
    from auditor.cli.batch import run_all

    process.defer_unused_imports()
    return run_all(configs, out, Overrides(data, ",".join(formats) or None, fail_on), quiet)


@audit.command()
@click.argument("data")
@click.option("--formula", required=True, help='The model, such as "sales ~ price + region".')
@click.option("--out", metavar="FILE", type=_PATH, help="Where to write it. [default: <data's name>.yaml]")
def init(data: str, formula: str, out: Path | None) -> None:
    """Write a commented config for a data file."""
    from auditor.cli.starter import write_starter

    path = write_starter(data, formula, out)
    say(f"Wrote {path}. Audit it with: audit run {path}")


@audit.command()
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True, type=_PATH)
@click.option("--data", metavar="PATH", help="Check against this data in place of the config's.")
def validate(configs: tuple[Path, ...], data: str | None) -> int:
    """Check each config against its data, and fit nothing."""
    from auditor.api.job import Overrides
    from auditor.cli.batch import validate_all

    return validate_all(configs, Overrides(data))


@audit.command()
@click.argument("check", required=False)
def explain(check: str | None) -> None:
    """Say what a check tests, or list the checks."""
    from auditor.checks.catalog import NAMES, page
    from auditor.errors import AuditError, suggestion

    if check is not None and check.lower() not in NAMES:
        raise AuditError(f"There is no check called '{check}'. {suggestion(check, NAMES)}")
    say("\n".join(NAMES) if check is None else page(check.lower()))


@audit.command()
@click.argument("earlier", metavar="A.json", type=_PATH)
@click.argument("later", metavar="B.json", type=_PATH)
def compare(earlier: Path, later: Path) -> None:
    """Show what changed from result A to result B."""
    from auditor.monitor import compare as comparison
    from auditor.monitor.snapshot import read_snapshot
    from auditor.report.terminal import render_section

    say(render_section(comparison.compare(read_snapshot(earlier), read_snapshot(later), str(earlier))))


@audit.command()
@click.argument("kind", type=click.Choice(["config", "result"]))
def schema(kind: str) -> None:
    """Print the JSON Schema of a config or of audit.json."""
    import json

    from auditor.output.schemas import config_schema, result_schema

    say(json.dumps(config_schema() if kind == "config" else result_schema(), indent=2))


def main() -> NoReturn:
    process.tune()
    try:
        code = audit.main(prog_name="audit", standalone_mode=False) or PASSED
    except click.ClickException as error:
        error.show(usage := io.StringIO())
        note(usage.getvalue())
        code = COULD_NOT_RUN
    except BaseException as error:
        if isinstance(error, SystemExit) and not error.code:
            raise  # how click ends a shell's completion
        complain(described(KeyboardInterrupt() if isinstance(error, click.Abort) else error))
        code = COULD_NOT_RUN
    process.finish(code)

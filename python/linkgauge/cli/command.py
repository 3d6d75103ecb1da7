"""The `linkgauge` command."""

import argparse
import io
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import linkgauge
from linkgauge.api.options import check_unambiguous, choices_for
from linkgauge.api.saving import check_free
from linkgauge.assess.summary import summary
from linkgauge.base import validate
from linkgauge.base.errors import LinkgaugeError, SpecError
from linkgauge.base.storage import REPORT_FILE, home_expanded
from linkgauge.cli.demo import run_demo
from linkgauge.cli.register import add_actions
from linkgauge.cli.reproduce import PAPERS, reproduce_paper
from linkgauge.cli.review import USES, check_review_files, run_review, write_review_files
from linkgauge.cli.spec_file import SOURCES_HELP, UNIQUE_HELP, read_sources, read_spec
from linkgauge.cli.starting_spec import starting_spec, write_new
from linkgauge.report.privacy import MIN_GROUP
from linkgauge.tables.folders import FORMATS
from linkgauge.tables.read import is_table

# Each verb, what it does, and the options that its spec must have.
VERBS = {
    "link": ("link two files, and estimate the precision and recall", ["a", "b"]),
    "dedupe": ("find the duplicates in one file, and estimate the precision and recall", ["records"]),
    "link_many": ("find one set of units among several sources, and estimate its quality", ["sources"]),
    "audit": ("estimate the precision and recall of links that were made elsewhere", ["a", "links"]),
    "plan": ("estimate what a linkage would achieve, before the files exist", ["rows_a", "rows_b"]),
}
ENCODING_HELP = "of text files that are not UTF-8, UTF-16 or Windows-1252; twice for two files"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See {self.prog} --help.\n")


def build_parser() -> Parser:
    parser = Parser(prog="linkgauge", description=linkgauge.__doc__)
    parser.add_argument("--version", action="version", version=f"linkgauge {linkgauge.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, purpose: str, run: Callable[..., None], *, out: bool = False) -> Any:
        """Gives the means to add an argument."""
        added = commands.add_parser(name.replace("_", "-"), help=purpose, description=purpose)
        added.set_defaults(
            run=run, verb=name, b=None, encoding=None, review=None, queue=None, min_group=MIN_GROUP
        )
        if out:
            added.add_argument("--out", type=Path, required=True, metavar="DIR", help="the results' folder")
        return added.add_argument

    for verb, (purpose, _) in VERBS.items():
        add = command(verb, purpose, run_verb, out=True)
        tables = {"link": ", or the first table", "dedupe": ", or the table"}.get(verb, "")
        if verb == "link_many":
            add("spec", type=Path, nargs="+", metavar="SPEC", help=SOURCES_HELP)
            add("--unique", action="append", metavar="SOURCE", help=UNIQUE_HELP)
        else:
            purpose = f"a TOML file of options, with paths relative to it{tables}"
            add("spec", type=Path, metavar="SPEC", help=purpose)
        if verb == "link":
            add("b", type=Path, metavar="B", nargs="?", help="the second table, to link without a spec")
        if tables:
            add("--encoding", action="append", help=ENCODING_HELP)
        add("--threads", type=int, help="how many cores to use (default: all)")
        add("--format", choices=FORMATS, default="parquet", help="of the tables (default: %(default)s)")
        _add_report(add, groups=verb != "plan")
        for use, pairs in USES.items() if verb != "plan" else ():
            add(
                f"--{use}",
                type=int,
                metavar="N",
                help=f"also write DIR/{use}.html and {use}.csv, with {pairs}",
            )
    purpose = "keep units with ids that last, over extracts that keep coming"
    add_actions(commands.add_parser("register", help=purpose, description=purpose))
    add = command("init", "write a starting spec for two files, or for one to dedupe", run_init)
    add("a", type=Path, metavar="A")
    add("b", type=Path, metavar="B", nargs="?")
    add("--out", type=Path, metavar="FILE", help="a new file (default: standard output)")
    add("--encoding", action="append", help=ENCODING_HELP)
    add = command("review", "estimate the quality from reviewers' decisions, and apply them", run_review)
    add("folder", type=Path, metavar="DIR", help="the results of a job")
    add("--decisions", type=Path, nargs="+", action="extend", metavar="FILE", help="(default: those in DIR)")
    add("--out", type=Path, metavar="DIR", help="where to save the new results (default: in their place)")
    _add_report(add, groups=True)
    add = command("demo", "link generated people, and show the estimates beside the truth", run_demo)
    add("--rows", type=int, default=50_000, help="records in each file (default: %(default)s)")
    add = command("reproduce", "repeat a paper's study, with its tables and figures", run_reproduce, out=True)
    add("paper", choices=PAPERS)
    add("--rows", type=int, help="records in file A, or people (default: as in the paper)")
    add("--replicates", type=int, help="duplicates: censuses to draw (default: 100)")
    add("--surnames", metavar="FILE", help="duplicates: a table of name and count")
    add("--ages", metavar="FILE", help="duplicates: a table of age and count")
    add("--seed", type=int, default=1, help="of the generated files (default: %(default)s)")
    return parser


def _add_report(add: Callable[..., Any], *, groups: bool) -> None:
    add("--report", action="store_true", help=f"also write DIR/{REPORT_FILE}")
    add("--title", help="of the report")
    if groups:
        add("--min-group", type=int, metavar="N", help=f"report no group below N (default: {MIN_GROUP})")


def _encoding(arguments: argparse.Namespace) -> Any:
    given = arguments.encoding
    return given[0] if given and len(given) == 1 else given


def _tables(arguments: argparse.Namespace) -> dict[str, Any] | None:
    """The options of a run that may have no spec."""
    if arguments.verb == "link_many":
        return read_sources(arguments.spec, arguments.unique)
    if arguments.b:
        return {"a": arguments.spec, "b": arguments.b}
    if arguments.verb not in ("link", "dedupe") or not is_table(home_expanded(arguments.spec)):
        return None
    if arguments.spec.suffix.lower() == ".txt":
        with suppress(SpecError):
            return read_spec(arguments.spec)
    if arguments.verb == "link":
        raise SpecError(
            f"link takes a spec or two tables, and {arguments.spec} is one table. Use dedupe for one."
        )
    return {"records": arguments.spec}


def run_verb(arguments: argparse.Namespace) -> None:
    options = _tables(arguments) or read_spec(arguments.spec)
    if arguments.verb == "audit" and "records" in options and "a" not in options:
        options["a"] = options.pop("records")
    if absent := [name for name in VERBS[arguments.verb][1] if name not in options]:
        raise SpecError(f"A spec for {arguments.verb} must give {' and '.join(absent)}; this one does not.")
    options |= validate.Given({"threads": arguments.threads, "encoding": _encoding(arguments)})
    check_review_files(arguments)
    validate.whole("--min-group", arguments.min_group, 1)
    check_free(home_expanded(arguments.out), arguments.verb, options, arguments.format, arguments.report)
    result = getattr(linkgauge, arguments.verb)(**options)
    result.save(
        arguments.out,
        format=arguments.format,
        report=arguments.report,
        min_group=arguments.min_group,
        title=arguments.title,
    )
    print(summary(result.linkage) if isinstance(result, linkgauge.Result) else repr(result))
    print(f"Results are in {arguments.out}")
    if not arguments.report and (arguments.out / REPORT_FILE).exists():
        print(f"Warning: {REPORT_FILE} there is not of this run.")
    write_review_files(result, arguments)


def run_init(arguments: argparse.Namespace) -> None:
    paths = {"a": arguments.a, "b": arguments.b} if arguments.b else {"records": arguments.a}
    choices = choices_for("init", paths, {"encoding": _encoding(arguments)})
    text = starting_spec(
        paths, choices, arguments.out.parent if arguments.out else Path(), _encoding(arguments)
    )
    if arguments.out:
        write_new(arguments.out, text)
        print(f"The spec is in {arguments.out}")
    else:
        sys.stdout.buffer.write(text.encode())  # TOML is UTF-8, whatever the terminal's encoding.
    check_unambiguous(choices)


def run_reproduce(arguments: argparse.Namespace) -> None:
    given = {name: getattr(arguments, name) for name in ("rows", "seed", "replicates", "surnames", "ages")}
    options = {name: value for name, value in given.items() if value is not None}
    print(reproduce_paper(arguments.paper, arguments.out, **options))
    print(f"Tables and figures are in {arguments.out}")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except LinkgaugeError as error:
        print(f"linkgauge: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("linkgauge: interrupted", file=sys.stderr)
        return 130
    return 0

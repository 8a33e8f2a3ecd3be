"""The command's arguments."""

from __future__ import annotations

import argparse
import re
import sys
from typing import Any, get_args

from fastcoerce._core import DEFAULT_MAX_JSON_SIZE, LENIENT_NAMES, __version__, try_parse_json
from fastcoerce._records import FailureKind
from fastcoerce.cli._help import OVERVIEW, epilog

_NEED_LINES = {name: f"--{name}" for name in ("output", "rejects", "compact", "jobs", "extract", "keep")} | {
    "paths": "--from"
}


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fastcoerce",
        description="Turn the text that scripts and models write into the values that you need.",
        epilog=OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"fastcoerce {__version__}")
    _add_max_size(parser, DEFAULT_MAX_JSON_SIZE)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        own = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=epilog(name),
            formatter_class=parser.formatter_class,
        )
        _add_max_size(own, argparse.SUPPRESS)
        return own

    results = command("results", "turn a provider's batch results into rows, rejects and requests to retry")
    _add_results(results)

    parse = command("parse", "print a file's value as JSON, or say why it is not JSON")
    parse.add_argument("file", nargs="?", default="-", metavar="FILE")
    parse.add_argument("--path", help="print only the value at this path, such as a.b[0]")
    _add_lines(parse)

    render = command("render", "resolve the ${...} templates in a step's parameters")
    render.add_argument(
        "params", metavar="PARAMS", help="a file that holds a JSON object, or the object itself"
    )
    render.add_argument("--context", metavar="FILE", help="a JSON object for paths to start from")
    render.add_argument(
        "--items", metavar="TEMPLATE", help="resolve once for each item of this list, a line each"
    )
    render.add_argument("--where", metavar="CONDITION", help="leave out the items that do not meet this")
    _add_lines(
        render,
        action="store",
        nargs="?",
        const="-",
        default=None,
        metavar="FILE",
        help="resolve once for each line of JSON Lines",
    )

    coerce = command("coerce", "make tool arguments fit a JSON Schema")
    coerce.add_argument("file", nargs="?", default="-", metavar="FILE")
    coerce.add_argument("--schema", required=True, metavar="FILE")
    coerce.add_argument("--explain", action="store_true", help="list each change on stderr")
    _add_lenient(coerce)
    lines = _add_lines(coerce)
    lines.add_argument(
        "--from",
        dest="paths",
        action="append",
        default=[],
        metavar="PATH",
        help="take the value at the first such path that is there and not null",
    )
    lines.add_argument("--extract", action="store_true", help="read the value as a model's reply")
    _add_keep(lines)

    extract = command("extract", "print the JSON value in a model's reply, repairing what has one reading")
    extract.add_argument("file", nargs="?", default="-", metavar="FILE")
    extract.add_argument("--schema", metavar="FILE", help="take the value that fits this JSON Schema")
    extract.add_argument("--all", action="store_true", help="print every value, a line each")
    _add_lenient(extract)

    check = command("check", "check a pipeline's YAML and the types of its connections")
    check.add_argument("file", nargs="?", default="-", metavar="PIPELINE.yaml")
    form = check.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the diagnostics and types as JSON")
    form.add_argument(
        "--mermaid", action="store_true", help="draw the pipeline, with its types and lossy edges"
    )

    run = command("run", "run a pipeline, and print its values as JSON")
    run.add_argument("file", metavar="PIPELINE.yaml")
    run.add_argument("inputs", nargs="*", default=[], type=_name_and_text, metavar="NAME=VALUE")
    run.add_argument(
        "--functions", required=True, metavar="FILE.py", help="has a function for each operation"
    )
    run.add_argument("--lossless", action="store_true", help="fail where a conversion would drop something")

    summary = "run a stdio MCP server, and mend the arguments of the tool calls that it gets"
    mcp = commands.add_parser(
        "mcp", help=summary, description=summary, epilog=epilog("mcp"), formatter_class=parser.formatter_class
    )
    mcp.add_argument(
        "server", nargs="+", metavar="COMMAND", help="the server's command and arguments, after --"
    )
    mcp.add_argument("--quiet", action="store_true", help="do not list the changed places on stderr")
    _add_lenient(mcp, " (the default)")

    commands.add_parser("pflow", help="run pflow's own command, faster")
    if arguments[:1] == ["mcp"] and "--" in arguments[:-1]:
        # Some versions of argparse would drop a second `--`, which is the server's.
        end = arguments.index("--") + 2
        options = parser.parse_args(arguments[:end])
        options.server += arguments[end:]
        return options
    # Only a command's own parser can take options between its other arguments.
    mixed = {"run": run, "results": results}.get(arguments[0]) if arguments else None
    if mixed:
        start = argparse.Namespace(command=arguments[0], max_size=DEFAULT_MAX_JSON_SIZE)
        options = mixed.parse_intermixed_args(arguments[1:], start)
    else:
        options = parser.parse_args(arguments)
    if options.command == "results":
        _check_results(results, options)
    if options.command == "pflow":
        parser.error("pflow takes none of fastcoerce's options, so it must come first")
    if options.command == "render":
        if options.lines and options.items:
            parser.error("--items and --lines cannot both give the items")
        if options.where is not None and not (options.lines or options.items):
            parser.error("--where needs --items or --lines")
        if not options.lines and options.context is None:
            parser.error("render needs --context, unless it has --lines")
        options.file = options.lines
    for name, flag in _NEED_LINES.items():
        if getattr(options, name, None) and not getattr(options, "lines", True):
            parser.error(f"{flag} needs --lines")
    for name, flag in [("keep", "--keep"), ("inputs", "NAME=VALUE")]:
        if len(dict(getattr(options, name, []))) < len(getattr(options, name, [])):
            parser.error(f"{flag} has one name twice")
    if options.command == "extract" and options.lenient and options.schema is None:
        parser.error("--lenient needs --schema")
    if [getattr(options, name, None) for name in ("file", "params", "context", "schema")].count("-") > 1:
        parser.error("only one of the files can be standard input")
    return options


def _add_lines(parser: argparse.ArgumentParser, **flag: Any) -> argparse._ArgumentGroup:
    lines = parser.add_argument_group("JSON Lines, plain or gzip")
    lines.add_argument(
        "--lines",
        **flag or {"action": "store_true", "help": "do each line; a bad one is reported, and the rest go on"},
    )
    _add_outputs(lines)
    return lines


def _add_results(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", default=["-"], metavar="FILE", help="results, in any provider's shape"
    )
    parser.add_argument("--schema", required=True, help="a JSON Schema's file, or module:Class")
    _add_outputs(parser, "; a name that ends in .parquet gives Parquet")
    parser.add_argument("--status", metavar="FILE", help="write what became of each id here")
    parser.add_argument("--report", metavar="FILE", help="write the counts here, as JSON")
    parser.add_argument(
        "--max-failed",
        type=_count_or_share,
        metavar="N",
        help="succeed if at most N ids (or N%%) have no row; if more, replace no file",
    )
    parser.add_argument("--id", metavar="PATH", help="where a result and a request have their id")
    parser.add_argument(
        "--prefix", default="", metavar="TEXT", help="what the prompt had written of each reply"
    )
    parser.add_argument(
        "--requests",
        action="append",
        default=[],
        metavar="FILE",
        help="the batch's requests, to find missing ids",
    )
    parser.add_argument(
        "--retry", metavar="FILE", help="write the requests that are worth sending again here"
    )
    parser.add_argument(
        "--retry-kind",
        dest="retry_kinds",
        action="append",
        choices=get_args(FailureKind),
        metavar="KIND",
        help="retry the failures of this kind, and not the usual ones",
    )
    parser.add_argument(
        "--retry-set",
        action="append",
        default=[],
        type=_path_and_value,
        metavar="PATH=JSON",
        help="set this in each request to retry, and retry replies that were cut off",
    )
    parser.add_argument(
        "--max-attempts", type=_positive, metavar="N", help="retry no id that has this many lines"
    )
    _add_keep(parser)
    _add_lenient(parser, " (the default)")


def _check_results(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if (
        options.retry or options.retry_kinds or options.retry_set or options.max_attempts
    ) and not options.requests:
        parser.error("--retry and --retry-kind need --requests, and so do --retry-set and --max-attempts")
    if [*options.files, *options.requests, options.schema].count("-") > 1:
        parser.error("only one of the files can be standard input")
    if [options.output or "-", options.rejects, options.retry, options.report, options.status].count("-") > 1:
        parser.error("only one of the outputs can be standard output, where the rows go without --output")


def _add_keep(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        type=_name_and_text,
        metavar="NAME=PATH",
        help="put this field of the line before the value's own",
    )


def _add_outputs(lines: argparse._ActionsContainer, remark: str = "") -> None:
    lines.add_argument(
        "--output",
        metavar="FILE",
        type=lambda name: None if name == "-" else name,
        help=f"write the rows here, and not to stdout{remark}",
    )
    lines.add_argument(
        "--rejects", metavar="FILE", help="write each bad line here, with its number and error"
    )
    lines.add_argument("--compact", action="store_true", help="write no space after commas and colons")
    lines.add_argument("--jobs", type=_positive, metavar="N", help="how many cores to use (default: all)")


def _positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise argparse.ArgumentTypeError(f"expected 1 or more, not {text!r}")
    return min(int(text), sys.maxsize)


def _count_or_share(text: str) -> float:
    if re.fullmatch("[0-9]+", text):
        return int(text)
    if re.fullmatch(r"[0-9]*\.?[0-9]+%", text) and (share := float(f"{text[:-1]}e-2")) <= 1:
        return share
    raise argparse.ArgumentTypeError(f"expected a count, or a share such as 0.5%, not {text!r}")


def _path_and_value(text: str) -> tuple[str, object]:
    path, written = _name_and_text(text)
    is_json, value = try_parse_json(written)
    if not is_json:
        raise argparse.ArgumentTypeError(
            f"expected JSON after the '=', with text in double quotes, not {written!r}"
        )
    return path, value


def _name_and_text(text: str) -> tuple[str, str]:
    name, equals, rest = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"expected a name, '=' and more, not {text!r}")
    return name, rest


def _add_lenient(parser: argparse.ArgumentParser, remark: str = "") -> None:
    parser.add_argument(
        "--lenient",
        action="append",
        default=[],
        choices=["recommended", "none", *LENIENT_NAMES],
        metavar="NAME",
        help=f"allow one of {', '.join(LENIENT_NAMES)}; recommended, for the safe ones{remark}; or none",
    )


def _add_max_size(parser: argparse.ArgumentParser, default: object) -> None:
    parser.add_argument(
        "--max-size",
        type=_size,
        default=default,
        metavar="N",
        help=f"the most characters in a file, or in a line of JSON Lines (default: {DEFAULT_MAX_JSON_SIZE})",
    )


def _size(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"expected a number of characters, not {text!r}")
    return min(int(text), sys.maxsize)

"""Entry point: finds the command, applies `mutatis.toml`, and turns errors into exit statuses."""

import gc
import os
import sys
from collections.abc import Iterator, Sequence

from cyclopts import App, CycloptsError

from mutatis.cli.config import apply_config
from mutatis.errors import MutatisError

# Each is imported only when it runs, as the attribute of that name in its own module.
COMMANDS = {
    "translate": "Translate text or localization files.",
    "match": "Show the memory's closest pairs.",
    "check": "Check placeholders, tags, plurals and glossary terms, without a model.",
    "adapt": "Train the quality estimator for your memory and model.",
    "finetune": "Tune a model on your memory.",
    "qe": "Label data for the neural quality estimator, train it, and score with it.",
    "evaluate": "Score translations against references.",
    "experiment": "Compare systems on data sets, in one table.",
    "serve": "Serve translation to translators' tools and a review page.",
}
REPEATABLE = ("--memory", "--glossary")


def create_app() -> App:
    app = App(
        name="mutatis",
        help="Adaptive machine translation from a translation memory.",
        config=apply_config,
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, summary in COMMANDS.items():
        app.command(f"mutatis.cli.{name}:{name}", name=name, help=summary)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status."""
    try:
        return create_app()(list(_spread(arguments)), exit_on_error=False, print_error=False) or 0
    except CycloptsError as error:
        return _fail(str(error), 2)
    except MutatisError as error:
        return _fail(str(error), error.status)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def _spread(arguments: Sequence[str]) -> Iterator[str]:
    """`FILE --memory a b`, as a shell's wildcard writes it, stands for `--memory a --memory b`.

    Where no file comes first, the words after the option's value may be the files.
    """
    takes_files = bool(arguments) and arguments[0] in ("translate", "match", "check")
    spreads = not takes_files or not any(map(_is_option, arguments[1:2]))
    option = previous = ""
    for argument in arguments:
        if _is_option(argument):
            option = argument
        elif spreads and option in REPEATABLE and previous != option:
            yield option
        yield argument
        previous = argument


def _is_option(argument: str) -> bool:
    return argument.startswith("-") and argument != "-"


def _fail(message: str, status: int) -> int:
    print(f"mutatis: {message}", file=sys.stderr)
    return status


def main() -> None:
    gc.set_threshold(50_000)  # by default, collections take a fifth of the time on a large file
    sys.exit(run(sys.argv[1:]))

"""The `elgraph` command, and how its failures reach the user."""

from typing import Any

import click

from elgraph.cli import (
    answering,
    browsing,
    building,
    correcting,
    curating,
    indexing,
    labelling,
    linking,
    running,
    shipping,
)
from elgraph.cli.options import examples, knowledge_base_options
from elgraph.cli.output import print_error
from elgraph.errors import ElgraphError

INTERRUPTED = 130

# In the order in which a new user meets them.
_COMMANDS = [
    building.demo,
    building.ingest,
    building.train,
    building.upgrade,
    shipping.pack,
    shipping.unpack,
    linking.link,
    browsing.browse,
    linking.evaluate,
    labelling.labels,
    indexing.index,
    indexing.indexed,
    indexing.adopt,
    answering.report,
    answering.search,
    curating.add,
    curating.remove,
    curating.own,
    correcting.correct,
    correcting.corrections,
    curating.saved,
    running.info,
    running.serve,
    running.db,
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except ElgraphError as error:
            print_error(str(error))
        except OSError as error:
            reason = error.strerror or str(error)
            print_error(f"{error.filename}: {reason}." if error.filename else f"{reason}.")
        except MemoryError:
            print_error("Out of memory.")
        except KeyboardInterrupt:
            can_resume = ctx.invoked_subcommand in ("demo", "ingest", "train", "upgrade", "unpack", "index")
            click.echo(f"\nInterrupted.{' Run the same command again to resume.' * can_resume}", err=True)
            ctx.exit(INTERRUPTED)
        ctx.exit(1)


@click.group(
    "elgraph",
    cls=_Commands,
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples("demo", "ingest simplewiki", "link story.txt", "link --help"),
)
@click.version_option(package_name="elgraph")
@knowledge_base_options
def main() -> None:
    """Link the names in a text to Wikipedia pages, and see why each link was chosen."""

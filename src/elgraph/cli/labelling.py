"""labels."""

import click

from elgraph.cli.options import chosen_home, examples, knowledge_base_options
from elgraph.cli.output import counted, print_line, write
from elgraph.errors import InputError


@click.command(
    epilog=examples(
        "labels > labels.jsonl", "evaluate labels.jsonl", "train --tune labels.jsonl", "labels --clear"
    )
)
@click.option("--clear", is_flag=True, help="Delete them all, with their texts.")
@click.option("--yes", is_flag=True, help="Do not ask before deleting.")
@knowledge_base_options
def labels(clear: bool, yes: bool) -> None:
    """Print the choices made in the page of `elgraph serve`, for `evaluate` and `train --tune`."""
    from elgraph.build.review_choices import Choices
    from elgraph.formats.gold import gold_lines

    home = chosen_home()
    home.live()
    choices = Choices(home)
    if not (count := choices.count()):
        raise InputError("There are no labels yet. Make some in the page of `elgraph serve`.")
    if not clear:
        write(gold_lines(choices.as_gold()))
        return
    if not yes:
        click.confirm(f"Delete {counted(count, 'label')}?", abort=True, err=True)
    print_line(f"Deleted {counted(choices.clear(), 'label')}.")

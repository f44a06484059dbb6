"""The list of commands in `senses --help`, by task."""

from typing import Any

from typer.core import TyperGroup

TASKS = {
    "Annotate text": "annotate tag follow unfollow import metadata jobs",
    "Read and search a job": "show search index find passages concordance export serve",
    "Analyse a job": "collocates trend compare",
    "Correct senses, and add your own": "correct pin corrections lexicon",
    "Look words up": "lookup similarity nearest analogy",
    "Set up the store": "load-wordnet load-language languages load-vectors models load-ic db",
    "Score and tune": "evaluate tune",
    "Rerun the papers": "train sense-embed reproduce",
}


class CommandsByTask(TyperGroup):
    """Typer has groups only in Rich's help, which takes three times as long to print."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        room = formatter.width - widest - 6
        for task, names in TASKS.items():
            rows = [
                (name.ljust(widest), self.commands[name].get_short_help_str(room))
                for name in names.split()
                if name in self.commands
            ]
            if rows:
                with formatter.section(task):
                    formatter.write_dl(rows)

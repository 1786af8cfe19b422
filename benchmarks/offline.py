"""The commands that run for minutes, on 8 ETH-80 objects and on all 80, with every fourth view."""

import shutil
import tempfile
from pathlib import Path

from benchmarks import data
from benchmarks.common import command_seconds, table


def run() -> None:
    table(["seconds", "8 objects", "80 objects"], [_commands(ranks) for ranks in (1, 10)])
    with tempfile.TemporaryDirectory() as folder:
        print(f"demo: {command_seconds('demo', cwd=folder):.0f} s")


def _commands(ranks: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        groups = data.eth(lambda view: view.rank <= ranks)
        for name, paths in groups.items():
            (target := Path(folder, "pictures", name)).mkdir(parents=True)
            for path in paths[::4]:
                shutil.copy(path, target)

        def timed(line: str) -> float:
            return command_seconds(*line.split(), cwd=folder)

        experiment = "experiment identification --data pictures --cache cache"
        return {
            "pictures": len(list(Path(folder).glob("pictures/*/*"))),
            "learn": timed("learn pictures --memory objects.db"),
            "experiment identification": timed(experiment),
            "the same again": timed(experiment),
            "finetune, 1 epoch": timed(
                "finetune --data pictures --cache cache --epochs 1 --output tuned.safetensors"
            ),
        }

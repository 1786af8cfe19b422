"""Run one of the paper's experiments on a data set, beside this package's recogniser."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from random import Random

from icub_recognition.cli import options
from icub_recognition.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="the experiment; `list` shows them")
    add(
        "--data",
        type=Path,
        metavar="DIR",
        help="iCubWorld, Washington, CORe50, ETH-80 or a folder per label",
    )
    add(
        "--output", type=Path, default=Path("results"), metavar="DIR", help="(default: %(default)s)"
    )
    add(
        "--networks",
        default="resnet50",
        metavar="A,B",
        help=f"{options.NETWORKS} (default: %(default)s)",
    )
    add(
        "--trials",
        type=int,
        default=10,
        help="at most this many for each point (default: %(default)s)",
    )
    add(
        "--finetune", action="store_true",
        help="add the fine-tuned classifiers' curves, where the paper has them; this is slow",
    )  # fmt: skip
    add("--seed", type=int, default=0)
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="a Dask scheduler, whose workers see --data and --cache",
    )
    options.add_training(parser)


def run(arguments: Namespace) -> None:
    from icub_recognition.experiments import plots, viewpoints
    from icub_recognition.experiments.catalogue import EXPERIMENTS
    from icub_recognition.experiments.comparison import contenders
    from icub_recognition.experiments.datasets import load_data
    from icub_recognition.experiments.methods import OffTheShelf
    from icub_recognition.experiments.runner import Runner, open_executor

    name = arguments.name.lower()
    if name == "list":
        print("\n".join(f"{key:<26} section {one.section}" for key, one in EXPERIMENTS.items()))
        return
    if name not in EXPERIMENTS:
        raise InputError(f"There is no experiment {name!r}; there are {', '.join(EXPERIMENTS)}.")
    if not arguments.data or arguments.trials < 1:
        raise InputError("An experiment needs --data DIR, and at least one trial.")
    if arguments.finetune and not EXPERIMENTS[name].has_tuned_curves:
        names = ", ".join(key for key, one in EXPERIMENTS.items() if one.has_tuned_curves)
        raise InputError(f"--finetune is for {names}.")
    setup = options.given_setup(arguments)
    experiment, data = EXPERIMENTS[name], load_data(arguments.data.absolute())
    trials = list(experiment.trials(data, arguments.trials, Random(arguments.seed)))
    arguments.output.mkdir(parents=True, exist_ok=True)
    networks = [network.strip() for network in arguments.networks.split(",")]
    title, picture = (
        f"{name} (section {experiment.section}) on {data.name}",
        arguments.output / f"{name}.png",
    )
    with open_executor(arguments.scheduler) as executor:
        runner, cache = Runner(data, arguments.cache, executor), arguments.cache.absolute()
        choices = not arguments.random_weights, arguments.epochs, cache, setup, arguments.finetune
        plan = contenders(name, data, trials, networks, *choices)
        if name == "viewpoints":
            untaught = (method for method, _ in plan if isinstance(method, OffTheShelf))
            points = [
                row
                for one in untaught
                for row in viewpoints.to_rows(one.name, runner.judge_frames(one, trials[0]))
            ]
            viewpoints.plot(points, title, picture)
            table = ""
        else:
            points = plots.summarise(
                outcome for method, own in plan for outcome in runner.run(method, own)
            )
            plots.plot(points, title, experiment.x_label, picture)
            table = plots.as_text(points)

    results = {"experiment": name, "data": data.name, "seed": arguments.seed, "points": points}
    picture.with_suffix(".json").write_text(json.dumps(results, indent=1))
    print(*filter(None, [title, table, experiment.note]), sep="\n")
    if experiment.has_tuned_curves and not arguments.finetune:
        print("--finetune adds the curves of the fine-tuned classifiers.")
    print(f"Wrote {name}.png and {name}.json in {arguments.output}.")

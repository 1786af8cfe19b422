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
    add("--seed", type=int, default=0)
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="a Dask scheduler, whose workers see --data and --cache",
    )
    options.add_training(parser)


def run(arguments: Namespace) -> None:
    from icub_recognition.experiments import plots
    from icub_recognition.experiments.catalogue import EXPERIMENTS
    from icub_recognition.experiments.comparison import contenders
    from icub_recognition.experiments.datasets import load_data
    from icub_recognition.experiments.runner import Runner, open_executor

    name = arguments.name.lower()
    if name == "list":
        print("\n".join(f"{key:<26} section {one.section}" for key, one in EXPERIMENTS.items()))
        return
    if name not in EXPERIMENTS:
        raise InputError(f"There is no experiment {name!r}; there are {', '.join(EXPERIMENTS)}.")
    if not arguments.data or arguments.trials < 1:
        raise InputError("An experiment needs --data DIR, and at least one trial.")
    setup = options.given_setup(arguments)
    experiment, data = EXPERIMENTS[name], load_data(arguments.data.absolute())
    trials = list(experiment.trials(data, arguments.trials, Random(arguments.seed)))
    arguments.output.mkdir(parents=True, exist_ok=True)
    networks = [network.strip() for network in arguments.networks.split(",")]
    with open_executor(arguments.scheduler) as executor:
        runner = Runner(data, arguments.cache, executor)
        plan = contenders(
            name,
            data,
            trials,
            networks,
            not arguments.random_weights,
            arguments.epochs,
            arguments.cache.absolute(),
            setup,
        )
        points = plots.summarise(
            outcome for method, own in plan for outcome in runner.run(method, own)
        )

    title = f"{name} (section {experiment.section}) on {data.name}"
    results = {"experiment": name, "data": data.name, "seed": arguments.seed, "points": points}
    (arguments.output / f"{name}.json").write_text(json.dumps(results, indent=1))
    plots.plot(points, title, experiment.x_label, arguments.output / f"{name}.png")
    print(*filter(None, [title, plots.as_text(points), experiment.note]), sep="\n")
    print(f"Wrote {name}.png and {name}.json in {arguments.output}.")

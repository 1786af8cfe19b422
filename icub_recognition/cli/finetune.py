"""Fine-tune a network on a data set, as the paper does, for use as network:=FILE."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from random import Random

from icub_recognition.cli import options
from icub_recognition.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="a data set, as for `experiment`")
    add("--output", type=Path, required=True, metavar="FILE", help="the network to write")
    add("--network", default="mobilenetv3", help=f"{options.NETWORKS} (default: %(default)s)")
    add("--strategy", choices=("adaptive", "conservative"), default="adaptive")
    add("--task", choices=("identification", "categorization"), default="identification")
    options.add_training(parser)


def run(arguments: Namespace) -> None:
    from icub_recognition.experiments import splits
    from icub_recognition.experiments.datasets import load_data
    from icub_recognition.experiments.finetuning import Tuning, finetune
    from icub_recognition.experiments.methods import Product
    from icub_recognition.experiments.runner import Runner, Trial, open_executor

    output, setup = arguments.output, options.given_setup(arguments)
    if output.exists() or not output.parent.is_dir():
        raise InputError(
            f"--output must be a new file in a folder that exists, which {output} is not."
        )
    data = load_data(arguments.data)
    samples, by = [sample for sample in data.samples if sample.is_left], "instance"
    if arguments.task == "categorization":
        (train, validation, test), by = next(splits.by_instance(samples, 1)), "category"
    else:
        taught, test = splits.own_split(samples)
        train, validation = splits.with_validation(taught, Random(0))
    choices = not arguments.random_weights, arguments.epochs
    tuning = Tuning(setup, arguments.network, arguments.strategy, by, train, validation, *choices)
    finetune(tuning, output)

    print(f"Wrote {output}; use it with network:={output}. On {len(test)} held-out pictures:")
    with open_executor(None) as executor:
        runner = Runner(data, arguments.cache, executor)
        for method in (
            Product(setup, output, "fine-tuned"),
            Product(setup, name="default networks"),
        ):
            (outcome,) = runner.run(method, [Trial(0, by, train, validation, {"": test})])
            print(f"  {method.name}: {outcome.accuracy:.1%}")

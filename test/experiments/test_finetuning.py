import re

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from icub_recognition.experiments import finetuning
from icub_recognition.experiments.datasets import load_data
from icub_recognition.experiments.methods import PaperRecipe, Setup
from icub_recognition.networks.backbones import Backbone
from icub_recognition.networks.specs import NetworkFile
from icub_recognition.recognition import Recognizer
from support import recognize, teach


@pytest.mark.parametrize(
    ("network", "size"),
    [
        ("alexnet", 4096),
        ("googlenet", 1024),
        ("vgg16", 4096),
        ("resnet50", 2048),
        ("torchvision/resnet18", 512),
    ],
)
def test_each_network_gives_the_papers_layer(network, size):
    picture = np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8)
    assert PaperRecipe(Setup(), "", network, pretrained=False).embed([picture], False).shape == (
        1,
        size,
    )


def test_alexnet_stops_at_fc6():
    backbone, picture = Backbone("alexnet", pretrained=False), torch.rand(1, 224, 224, 3) * 255
    fc6_outputs = []
    fc6 = backbone.backbone.get_submodule(backbone.hidden_layers()[0])
    fc6.register_forward_hook(lambda *call: fc6_outputs.append(call[-1].relu()))
    backbone.stop_at_fc6()
    assert torch.equal(backbone(picture), fc6_outputs[0])


@pytest.mark.long
def test_a_fine_tuned_network_takes_over_a_memory(cli, world, cache, tmp_path):
    with Recognizer(tmp_path / "objects.db") as recognizer:
        teach(recognizer, "red book")
        teach(recognizer, "blue can")
    network = tmp_path / "tuned.safetensors"
    said = cli(
        "finetune",
        "--data",
        world,
        "--output",
        network,
        "--epochs",
        1,
        "--task",
        "categorization",
        "--cache",
        cache,
    )
    accuracies = dict(re.findall(r"(?m)^  ([a-z -]+): ([\d.]+)%$", said))
    assert accuracies.keys() == {"fine-tuned", "default networks"}
    assert min(map(float, accuracies.values())) > 50  # chance is 25%
    with Recognizer(tmp_path / "objects.db", network=network) as recognizer:
        assert [
            recognize(recognizer, name).label for name in ("red book", "blue can", "tea tin")
        ] == ["red book", "blue can", None]

    # A file from release 0.1.0 has a threshold in place of the weights.
    save_file(
        load_file(network), network, {"base": NetworkFile.read(network).base, "familiar": "0.9"}
    )
    with Recognizer(tmp_path / "objects.db", network=network) as recognizer:
        assert recognize(recognizer, "tea tin").label is None
        assert recognizer.embedder.calibration.confidence.bias == -23 * 0.9


@pytest.mark.parametrize("command", ["finetune", "experiment identification"])
def test_the_settings_of_the_networks_are_heeded(cli, world, tmp_path, command):
    words = *command.split(), "--data", world, "--output", tmp_path / "new", "--cache", tmp_path
    assert "safetensors is missing" in cli(*words, f"models:={tmp_path}", status=1)
    assert "Did you mean 'device'" in cli(*words, "devise:=cpu", status=1)
    if not torch.cuda.is_available():
        assert "no CUDA device" in cli(*words, "device:=cuda", status=1)


@pytest.mark.parametrize(
    "network",
    ["mobilenetv3", *(pytest.param(n, marks=pytest.mark.long) for n in ("alexnet", "googlenet"))],
)
def test_an_interrupted_run_ends_as_an_unbroken_one(world, tmp_path, monkeypatch, network):
    samples = [
        sample for sample in load_data(world).samples if sample.instance in ("wallet1", "perfume1")
    ]
    strategy = "adaptive" if network == "googlenet" else "conservative"
    tuning = finetuning.Tuning(
        Setup(),
        network,
        strategy,
        "instance",
        samples[::4],
        samples[1::8],
        network == "mobilenetv3",
        2,
    )
    finetuning.finetune(tuning, tmp_path / "whole")
    epochs = []

    def note_or_interrupt(_, *figures):
        epochs.append(figures[0])
        if epochs == [1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(finetuning._log, "info", note_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        finetuning.finetune(tuning, tmp_path / "resumed")
    finetuning.finetune(tuning, tmp_path / "resumed")
    assert epochs == [1, 2, 1, 2]  # "resuming after epoch 1", then epoch 2
    whole, resumed = load_file(tmp_path / "whole"), load_file(tmp_path / "resumed")
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole if "aux" not in name)

"""The ways in which the paper divides and samples its data."""

from collections.abc import Iterator, Sequence
from random import Random

from icub_recognition.errors import InputError
from icub_recognition.experiments.datasets import Sample, grouped

CATEGORIZED = (
    "cellphone", "mouse", "mug", "pencilcase", "perfume", "remote", "ringbinder", "soapdispenser",
    "sunglasses", "flower", "wallet", "glass", "hairbrush", "hairclip", "book",
)  # fmt: skip
IDENTIFIED = ("book", "flower", "glass", "hairbrush", "hairclip")
FINE_TUNED_ON = ("ovenglove", "squeezer", "sprayer", "bodylotion", "sodabottle")
Samples = list[Sample]


def papers(samples: Samples, categories: Sequence[str]) -> Samples:
    """Keeps the paper's categories if the data has them all, and otherwise keeps everything."""
    chosen = [sample for sample in samples if sample.category in categories]
    return chosen if len(grouped(chosen, "category")) == len(categories) else samples


def on_day(samples: Samples, day: int = 0, both_eyes: bool = False) -> Samples:
    return [sample for sample in samples if sample.day == day and (sample.is_left or both_eyes)]


def drawn(samples: Samples, count: int, per: Sequence[str], random: Random) -> Samples:
    """Draws up to `count` samples from each group."""
    groups = grouped(samples, *per).values()
    return [sample for group in groups for sample in random.sample(group, min(count, len(group)))]


def up_to(counts: Sequence[int], samples: Samples, *per: str) -> list[int]:
    """Caps the counts at the size of the largest group, and drops the duplicates."""
    most = max(map(len, grouped(samples, *per).values()))
    return sorted({min(count, most) for count in counts})


def with_validation(samples: Samples, random: Random) -> tuple[Samples, Samples]:
    """A fifth of each object's pictures is set aside."""
    train: Samples = []
    validation: Samples = []
    for group in grouped(samples, "instance").values():
        shuffled, aside = random.sample(group, len(group)), max(len(group) // 5, len(group) > 1)
        train, validation = train + shuffled[aside:], validation + shuffled[:aside]
    return train, validation or train


def own_split(samples: Samples) -> tuple[Samples, Samples]:
    """For identification: the pictures to learn from, and the data set's own test pictures."""
    train, test = (
        [sample for sample in samples if sample.is_test == kind] for kind in (False, True)
    )
    if not train or not test:
        raise InputError("This needs two kinds of sequence: in iCubWorld, MIX and any other.")
    return train, test


def by_instance(samples: Samples, trials: int) -> Iterator[tuple[Samples, Samples, Samples]]:
    """Train, validation and test objects: 7, 2 and 1 of each category's ten, each tested in turn."""
    categories = [
        list(grouped(group, "instance").values()) for group in grouped(samples, "category").values()
    ]
    if min(map(len, categories), default=0) < 3:
        raise InputError("Categorization needs at least three objects in each category.")
    for trial in range(min(trials, max(map(len, categories)))):
        parts: tuple[Samples, Samples, Samples] = [], [], []
        for objects in categories:
            for index, views in enumerate(objects):
                place = (index - trial) % len(objects)
                parts[2 if place == 0 else 1 if place <= max(len(objects) // 5, 1) else 0].extend(
                    views
                )
        yield parts

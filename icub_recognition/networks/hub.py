"""Pretrained weights, from the user's folder or from the Hugging Face hub."""

from functools import partial
from pathlib import Path

from huggingface_hub import constants, hf_hub_download

from icub_recognition.errors import ModelError
from icub_recognition.networks.specs import Weights

_LONGEST_WAIT = 24 * 3600  # seconds


def limit_timeout() -> None:
    """Mirrors of the hub advise an HF_HUB_ETAG_TIMEOUT of decades, which its client cannot wait."""
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)


def find_weights(weights: Weights, models: Path | None) -> Path:
    """Returns the file in the folder `models` or, without one, in the hub's cache."""
    if models:
        return weights.file_in(models)
    repository, revision, file = weights
    download = partial(hf_hub_download, repository, file, revision=revision)
    try:
        return Path(download(local_files_only=True))  # a cached model needs no connection
    except FileNotFoundError:
        limit_timeout()
    try:
        return Path(download(etag_timeout=10))
    except Exception as error:  # which type depends on the hub's HTTP client
        raise ModelError(
            f"Cannot download {repository} ({type(error).__name__}). Fetch https://huggingface.co/"
            f"{repository}/resolve/{revision or 'main'}/{file} elsewhere, save it as "
            f"FOLDER/{repository.partition('/')[2]}/{file}, and pass models:=FOLDER."
        ) from error

name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  wheels:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      # The runner's disk is too small for torch's CUDA libraries, which the tests do not use.
      - run: sudo --preserve-env=PIP_EXTRA_INDEX_URL PYTHON="$(which python)" .ci/run
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
  jazzy:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag icub_recognition .
      - run: docker run --rm --shm-size 256m icub_recognition icub-recognition demo

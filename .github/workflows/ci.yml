name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  wheels:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make test
  jazzy:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag icub_recognition .
      - run: docker run --rm --shm-size 256m icub_recognition icub-recognition demo

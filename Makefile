# ONNX Runtime has no build for Python 3.15 yet.
PYTHON ?= python$(file < .python-version)
BIN := .venv/bin
BUILD_INPUTS := .python-version CMakeLists.txt package.xml pyproject.toml requirements*.txt setup.cfg setup.py \
	$(wildcard msg/*.msg srv/*.srv action/*.action launch/*.py cmake/*.cmake)

.PHONY: install demo test check-long bench

install: .venv/installed

.venv/installed: $(BUILD_INPUTS)
	@test -z "$$ROS_DISTRO" || { echo "ROS $$ROS_DISTRO is sourced, and the ROS wheels must not \
	mix with it. Use a fresh shell, or follow docs/robot.md."; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/icub-recognition demo

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

check-long: install
	$(BIN)/pytest -m long --capture=tee-sys

bench: install
	$(BIN)/python -m benchmarks $(ONLY)

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench orl clean

demo: .venv/installed orl
	rm -rf demo
	$(BIN)/python datasets/make_demo.py datasets/orl demo
	$(BIN)/kfda train demo/faces --model demo/model.kfda
	$(BIN)/kfda identify demo/new --model demo/model.kfda
	$(BIN)/kfda evaluate datasets/orl --config gabor --config thesis --config eigenfaces --report demo/report

test: .venv/installed-dev orl datasets/weights/complete
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto

bench: .venv/installed-bench datasets/weights/complete
	@test -n "$(DATA)" || { echo "Usage: make bench DATA=folder [PARTS=speed]. See datasets/README.md."; exit 2; }
	$(BIN)/python -m compileall -q kfda_face  # As pip does in an ordinary install.
	$(BIN)/python -m benchmarks "$(DATA)" $(PARTS)

orl: datasets/orl

datasets/orl: | .venv/installed
	$(BIN)/python -m datasets.fetch_orl $@

datasets/weights/complete: | .venv/installed-dev
	$(BIN)/python -m datasets.fetch_weights $(@D)
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

.venv/installed-bench: .venv/installed-dev benchmarks/requirements.txt
	$(BIN)/pip install --quiet --requirement benchmarks/requirements.txt
	$(BIN)/pip install --quiet --no-deps face_recognition
	touch $@

clean:
	rm -rf .venv demo dist

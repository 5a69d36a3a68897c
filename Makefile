GO ?= go
PYTHON ?= python3
NVCC ?= nvcc

# The assembly's generator is a module of its own, so that users never download its dependencies.
GO_MODULES := . kernels/cpu/gen
KIT := build/gpu-kit
KIT_LIMIT_KB := 48800

.PHONY: build test lint lint-go lint-python generate assembly ptx check-generated emulator bench gpu-kit clean

build:
	CGO_ENABLED=0 $(GO) build -o build/matrixgame ./cmd/matrixgame

test:
	$(GO) test ./...

lint: lint-go lint-python

lint-go:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	for module in $(GO_MODULES); do \
		(cd $$module && $(GO) vet ./... && golangci-lint run ./... && $(GO) mod tidy -diff) || exit 1; \
	done

lint-python:
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy $$(git ls-files --cached --others --exclude-standard '*.py')

generate: assembly ptx

assembly:
	$(GO) generate ./...

# -B, because a checkout's file times say nothing about which PTX is stale.
ptx:
	$(MAKE) -B -C kernels/cuda/src NVCC=$(NVCC)

check-generated: generate
	@changed=$$(git status --porcelain --untracked-files=all -- kernels) && test -z "$$changed" || \
		{ printf 'After `make generate`, kernels/ differs from the last commit:\n%s\n' "$$changed"; exit 1; }

emulator:
	$(MAKE) -C kernels/cuda/emulator OUT=$(CURDIR)/build/emulator

# For example: make bench BENCH_FLAGS="--only exact --shapes 7x23"
bench: build
	$(PYTHON) bench/peers/compare.py --binary build/matrixgame $(BENCH_FLAGS)

gpu-kit:
	rm -rf $(KIT)
	mkdir -p $(KIT)/peers
	CGO_ENABLED=0 GOOS=linux $(GO) build -trimpath -ldflags='-s -w' -o $(KIT)/matrixgame ./cmd/matrixgame
	cp bench/peers/*.py $(KIT)/peers/
	cp bench/gpu-kit/run.sh $(KIT)/
	@test "$$(du -sk $(KIT) | cut -f1)" -lt $(KIT_LIMIT_KB) || { echo "$(KIT) is over 50 MB"; exit 1; }

clean:
	rm -rf build .mypy_cache .ruff_cache

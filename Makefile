# `make help` lists the tasks.

CARGO ?= cargo
CFLAGS ?= -O2
WARNINGS := -Wall -Wextra -Wpedantic -Werror
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
HOST = $(shell rustc --print host-tuple)
LIBRARY := build/lib/librungmq.a
CLIPPY := $(CARGO) clippy --locked --quiet
FEATURES := ffi,embedded-io,embedded-storage,openplc
QUICKLY := --config 'build.rustc-workspace-wrapper="$(CURDIR)/scripts/rustc-for-tests"'
WORKSPACE := $(QUICKLY) --locked --workspace --features $(FEATURES)
TEST := $(CARGO) test $(WORKSPACE)
# These build archives of their own, and so start first. Cargo names all the others.
SLOW_TESTS := chips c_interface openplc arduino
ALL_TESTS = $(shell $(CARGO) metadata --no-deps --format-version 1 | tr '{' '\n' | \
    sed -n 's/^"kind":\["test"\].*"name":"\([^"]*\)".*/\1/p')
OTHER_TESTS = $(or $(filter-out $(SLOW_TESTS),$(sort $(ALL_TESTS))),$(error Cargo names no tests))
C_SOURCES = $(shell find arduino-library bench examples ffi-tests fuzz openplc-plugin scripts -name target -prune -o \( -name '*.[ch]' -o -name '*.cpp' -o -name '*.ino' \) -print)
scripts_in = $(shell grep -rlIE --exclude-dir=target '^.!/.*\b$(1)$$' .ci bench fuzz openplc-plugin packaging scripts)
PYTHON_SOURCES = $(sort $(wildcard arduino-library/extras/*.py bench/*.py tests/mosquitto/*/*.py) $(call scripts_in,python3))
lint_each = for features in $(1); do \
    $(CLIPPY) --no-default-features --features "$$features" -- -D warnings || exit; \
done

.PHONY: help demo test test-sources test-small lint tools build library command archives size header clean

help: ## List the tasks
	@awk -F ':.*## ' '/^[a-z%-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: build/examples/broker build/examples/scan_loop ## Show a C client exchanging messages through a C broker
	@scripts/with-broker $^

# The compiler needs none of the other tools, so it works while they are installed.
test: ## Run every lint and test, first installing the tools that are missing
	@scripts/install build-essential
	scripts/install & $(CARGO) build $(WORKSPACE) --examples --test '*'; built=$$?; wait $$! && exit $$built
	@scripts/side-by-side $(addprefix test-,$(SLOW_TESTS) $(OTHER_TESTS) sources small) lint

test-%: ## Run one test binary, such as test-client; ONLY=TEXT picks tests by name
	$(TEST) --test $* -- $(ONLY)

# A harness for unit tests compiles its crate again, so none is built until there is such a test.
test-sources:
	$(TEST) --no-fail-fast --doc
	if grep -rqF '[test]' src */src ffi-tests/*/src; then $(TEST) --no-fail-fast --lib --bins; fi

test-small:
	$(CARGO) test $(QUICKLY) --locked --no-default-features --features small --test app --test bridge --test broker --test client --test plc --test protocol

.PHONY: simulate plant-faults

simulate: ## Run SEEDS=10000 seeds of the simulation from FIRST=0, optimised; a single one is traced
	FIRST=$(FIRST) SEEDS=$(or $(SEEDS),10000) \
	    $(CARGO) test --locked --profile simulation --package simulation -- --nocapture every_promise

plant-faults: ## Check that the simulation catches each of some faults, planted in a copy of the source
	@scripts/plant-faults

lint: tools ## Check the format and lints of every language
	$(CARGO) fmt --all --check
	$(CARGO) fmt --check --manifest-path bench/rust/Cargo.toml
	rustfmt --check --edition 2024 ffi-tests/no-std/src/main.rs
	clang-format --dry-run --Werror $(C_SOURCES)
	build/cargo-deny/bin/cargo-deny --locked check licenses sources
	shellcheck $(call scripts_in,(ba)?sh)
	scripts/plant-faults --dry-run
	cd tests && node_modules/.bin/biome check --error-on-warnings
	build/venv/bin/ruff check $(PYTHON_SOURCES)
	build/venv/bin/ruff format --check $(PYTHON_SOURCES)
	build/venv/bin/mypy --strict --scripts-are-modules $(PYTHON_SOURCES)
	$(CLIPPY) --workspace --all-targets --features $(FEATURES) -- -D warnings
	$(call lint_each,'' 'ffi panic-handler' cli)
	$(CLIPPY) --manifest-path bench/rust/Cargo.toml --target-dir $(TARGET_DIR) -- -D warnings
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --quiet --no-deps --lib --features $(FEATURES)

tools:
	@scripts/install

build: library command ## Build build/lib/librungmq.a and build/bin/rungmq

# With --target it shares its dependencies with scripts/linux-object, and with --target-dir not the
# archive's name. The rename is for another build, which may be reading the last archive.
library: ## Build only the library
	CARGO_BUILD_BUILD_DIR=$(TARGET_DIR) $(CARGO) rustc --locked --release --lib --crate-type staticlib \
	    --no-default-features --features ffi,tls --target $(HOST) --target-dir $(TARGET_DIR)/library
	@mkdir -p build/lib
	cp -p $(TARGET_DIR)/library/$(HOST)/release/librungmq.a $(LIBRARY).$$$$ && mv $(LIBRARY).$$$$ $(LIBRARY)

command: ## Build only the command
	$(CARGO) build --locked --release --bin rungmq
	@mkdir -p build/bin
	cp -pf $(TARGET_DIR)/release/rungmq build/bin/rungmq

archives: ## Build the archive of every board, and of Linux on Arm, in build/archives
	@scripts/install python3 board-tools linux-tools
	scripts/board-archives build/archives
	for cpu in aarch64 armv7; do \
	    install -Dm 644 "$$(scripts/linux-archive $$cpu)" build/archives/linux-$$cpu/librungmq.a || exit; \
	done
	cp include/rungmq.h build/archives
	packaging/notices build/archives ffi,openplc

build/examples/%: examples/%.c library
	@mkdir -p $(@D)
	$(CC) -std=c99 $(WARNINGS) $(CFLAGS) -Iinclude $< $(LIBRARY) -o $@

size: tools ## Measure the client's and the broker's flash, RAM and stack on each kind of chip, and an Arduino sketch's
	@bench/on-chip footprint
	@$(MAKE) --no-print-directory arduino-size

header: ## Regenerate include/rungmq.h from src/ffi
	$(CARGO) build --quiet --package ffi-tests
	$(CARGO) run --quiet --package ffi-tests > include/rungmq.h

clean: ## Remove everything that was built
	rm -rf build
	$(CARGO) clean

include arduino-library/arduino.mk bench/bench.mk fuzz/fuzz.mk openplc-plugin/editors.mk openplc-plugin/openplc.mk packaging/packaging.mk

# `make help` lists every task.

CARGO ?= cargo
CFLAGS ?= -O2
WARNINGS := -Wall -Wextra -Wpedantic -Werror
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
LIBRARY := build/lib/librungmq.a

.PHONY: help build library command header clean

help: ## List the tasks
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: library command ## Build build/lib/librungmq.a and build/bin/rungmq

library:
	$(CARGO) rustc --locked --release --lib --crate-type staticlib --no-default-features --features ffi,tls
	@mkdir -p build/lib
	cp -p $(TARGET_DIR)/release/librungmq.a $(LIBRARY)

command:
	$(CARGO) build --locked --release --bin rungmq
	@mkdir -p build/bin
	cp -p $(TARGET_DIR)/release/rungmq build/bin/rungmq

header: ## Regenerate include/rungmq.h from src/ffi
	$(CARGO) build --quiet --package ffi-tests
	$(CARGO) run --quiet --package ffi-tests > include/rungmq.h

clean: ## Remove everything that was built
	rm -rf build
	$(CARGO) clean

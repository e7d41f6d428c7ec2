# `make bench BENCH="sockets faults"` runs only those parts; see bench/report.py.

BENCH_BIN := build/bench
BENCH_RUST := shapes worst-poll far-end socket-rungmq socket-rumqttc
BENCH_C := $(addprefix $(BENCH_BIN)/,scan c-rungmq c-mosquitto c-paho-sync c-paho-async)
BENCH_CC = mkdir -p $(BENCH_BIN) && $(CC) $(CFLAGS) $(WARNINGS) -pthread -Iinclude -o $@

.PHONY: bench bench-programs

bench: ## Measure the client against its peers and its targets, in about five minutes
	@$(MAKE) --no-print-directory bench-programs >&2
	@python3 bench/report.py $(BENCH)

bench-programs: tools $(BENCH_C)
	$(CARGO) build --locked --release --manifest-path bench/rust/Cargo.toml --target-dir $(TARGET_DIR)/bench
	cp -p $(addprefix $(TARGET_DIR)/bench/release/,$(BENCH_RUST)) $(BENCH_BIN)

$(BENCH_BIN)/scan: $(wildcard bench/faults/*) library
	$(BENCH_CC) $(filter %.c,$^) $(LIBRARY)

$(BENCH_BIN)/c-%: bench/socket/%.c bench/socket/load.c bench/socket/load.h
	$(BENCH_CC) $(filter %.c,$^) $(BENCH_LIBRARY)

$(BENCH_BIN)/c-rungmq: library
$(BENCH_BIN)/c-rungmq: BENCH_LIBRARY := $(LIBRARY)
$(BENCH_BIN)/c-mosquitto: BENCH_LIBRARY := -lmosquitto
$(BENCH_BIN)/c-paho-sync: BENCH_LIBRARY := -lpaho-mqtt3c
$(BENCH_BIN)/c-paho-async: BENCH_LIBRARY := -lpaho-mqtt3a

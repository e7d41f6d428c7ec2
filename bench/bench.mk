# `make bench BENCH="sockets faults"` runs only those parts; see bench/report.py.
# BENCH="peers broker sparkplug" is the least that draws docs/pictures/headline.svg.

BENCH_BIN := build/bench
BENCH_RUST := shapes bridge spool crowd worst-poll far-end socket-rungmq socket-rumqttc sparkplug sparkplug-codec interface-rust
BENCH_C := $(addprefix $(BENCH_BIN)/,scan broker-cost c-rungmq c-mosquitto c-paho-sync c-paho-async)
BENCH_CC = mkdir -p $(BENCH_BIN) && $(CC) $(CFLAGS) $(WARNINGS) -pthread -Iinclude -o $@

BENCH_PLC := $(BENCH_BIN)/plc
# With STRUCPP=FOLDER the blocks' glue is compiled against STruC++'s own types.
BENCH_PLC_TYPES = $(if $(STRUCPP),iec_var.hpp iec_string.hpp,strucpp.h)
BENCH_PLC_INCLUDE = $(if $(STRUCPP),$(STRUCPP)/src/runtime/include,ffi-tests/openplc/stand_ins)
BENCH_PARTS = $(or $(BENCH),plc interfaces others)

BENCH_ARDUINO := $(BENCH_BIN)/arduino
BENCH_ORDERS = $(CXX) -std=c++17 -Wall -Wextra -Werror -pthread bench/interfaces/orders.cpp

.PHONY: bench bench-programs bench-plc bench-interfaces

bench: ## Measure the client and the broker against their peers and targets, in about ten minutes
	@$(if $(filter-out plc,$(BENCH_PARTS)),$(MAKE) --no-print-directory bench-programs >&2)
	@$(if $(filter plc,$(BENCH_PARTS)),$(MAKE) --no-print-directory bench-plc >&2)
	@$(if $(filter interfaces,$(BENCH_PARTS)),$(MAKE) --no-print-directory bench-interfaces >&2)
	@python3 bench/report.py $(BENCH)

bench-programs: tools command $(BENCH_C)
	$(CARGO) build --locked --release --manifest-path bench/rust/Cargo.toml --target-dir $(TARGET_DIR)/bench
	cp -p $(addprefix $(TARGET_DIR)/bench/release/,$(BENCH_RUST)) $(BENCH_BIN)

# At -O1 and position-independent, as OpenPLC v4 compiles a program.
bench-plc: tools
	$(CARGO) run --locked --quiet --package openplc-plugin $(BENCH_PLC)
	scripts/openplc-library "$$(uname -m)" $(BENCH_PLC)
	bench/plc/paste-chunks $(BENCH_PLC)/rungmq.stlib $(BENCH_PLC_TYPES)
	$(CXX) -std=c++17 -O1 -fPIC -DSTRUCPP_THREADED -Wall -Wextra -Werror -I$(BENCH_PLC) \
	    -isystem $(BENCH_PLC_INCLUDE) bench/plc/*.cpp $(BENCH_PLC)/glue.cpp -rdynamic -ldl -o $(BENCH_PLC)/scan

# The Arduino library is compiled for size, as its builders do.
bench-interfaces: library bench-plc
	$(BENCH_ORDERS) -O2 -Iinclude bench/interfaces/c.cpp $(LIBRARY) -o $(BENCH_BIN)/interface-c
	rm -rf $(BENCH_ARDUINO) && cp -R arduino-library/src $(BENCH_ARDUINO)
	cp include/rungmq.h $(BENCH_ARDUINO)/rungmq
	scripts/arduino-sentences >$(BENCH_ARDUINO)/rungmq/sentences.h
	$(BENCH_ORDERS) -Os -DRUNGMQ_OWN_CORE -I$(BENCH_ARDUINO) -Iffi-tests/arduino/cores/any \
	    bench/interfaces/arduino.cpp ffi-tests/arduino/clock.cpp $(BENCH_ARDUINO)/rungmq/*.cpp \
	    $(LIBRARY) -o $(BENCH_BIN)/interface-arduino
	$(BENCH_ORDERS) -O1 -fPIC -DSTRUCPP_THREADED -I$(BENCH_PLC) -isystem $(BENCH_PLC_INCLUDE) \
	    bench/interfaces/blocks.cpp $(BENCH_PLC)/glue.cpp -rdynamic -ldl -o $(BENCH_BIN)/interface-blocks

$(BENCH_BIN)/scan: $(wildcard bench/faults/*) library
	$(BENCH_CC) $(filter %.c,$^) $(LIBRARY)

$(BENCH_BIN)/broker-cost: bench/broker-cost.c ffi-tests/chips/broker_cost.c library
	$(BENCH_CC) $< $(LIBRARY)

$(BENCH_BIN)/c-%: bench/socket/%.c bench/socket/load.c bench/socket/load.h
	$(BENCH_CC) $(filter %.c,$^) $(BENCH_LIBRARY)

$(BENCH_BIN)/c-rungmq: library
$(BENCH_BIN)/c-rungmq: BENCH_LIBRARY := $(LIBRARY)
$(BENCH_BIN)/c-mosquitto: BENCH_LIBRARY := -lmosquitto
$(BENCH_BIN)/c-paho-sync: BENCH_LIBRARY := -lpaho-mqtt3c
$(BENCH_BIN)/c-paho-async: BENCH_LIBRARY := -lpaho-mqtt3a

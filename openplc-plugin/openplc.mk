.PHONY: openplc openplc-check

openplc: ## Build the OpenPLC package in build/openplc
	@scripts/install python3 linux-tools
	rm -rf build/openplc
	$(CARGO) run --locked --quiet --package openplc-plugin build/openplc
	for cpu in x86_64 aarch64 armv7; do scripts/openplc-library $$cpu build/openplc/lib/$$cpu || exit; done
	cp openplc-plugin/install.sh build/openplc
	packaging/notices build/openplc ffi,openplc

# STRUCPP is a folder with dist/node/cli.js, and OPENPLC_V3 one with webserver/iec2c.
openplc-check: ## Run the blocks through real compilers: STRUCPP=FOLDER OPENPLC_V3=FOLDER
	@test -f '$(STRUCPP)/dist/node/cli.js' || { echo 'STRUCPP must be the folder of a built STruC++' >&2; exit 2; }
	@test -x '$(OPENPLC_V3)/webserver/iec2c' || { echo 'OPENPLC_V3 must be the folder of an installed OpenPLC v3' >&2; exit 2; }
	@scripts/install build-essential mosquitto mosquitto-clients
	@node '$(STRUCPP)/dist/node/cli.js' --version
	@'$(OPENPLC_V3)/webserver/iec2c' -v | head -n 1
	@g++ --version | head -n 1
	STRUCPP="$$(realpath '$(STRUCPP)')" OPENPLC_V3="$$(realpath '$(OPENPLC_V3)')" \
	    $(CARGO) test --locked --package ffi-tests --test openplc -- --ignored real_

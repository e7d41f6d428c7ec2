VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := build/dist

.PHONY: install install-library install-command uninstall crate deb dist dist-native package-check c-baseline

install: install-library install-command ## Install the C library and the command; takes PREFIX, LIBDIR and DESTDIR

# Root has no Rust toolchain of its own, and must not own what is in target/.
install-library install-command: install-%: $(if $(SUDO_USER),,%)
	packaging/install $*

uninstall: ## Remove what `make install` installed
	packaging/install remove

crate: ## Pack and verify the crate, in build/dist
	$(CARGO) package --locked --allow-dirty --quiet --package rungmq
	install -Dm 644 -t $(DIST) $(TARGET_DIR)/package/rungmq-$(VERSION).crate

deb: command ## Build the command's Debian package, in build/dist
	@scripts/install debhelper python3
	packaging/deb $(VERSION) $(DIST)

dist: dist-native crate archives arduino openplc ## Build every file of a release, in build/dist
	packaging/bundle $(VERSION) $(DIST) archives arduino openplc

dist-native: build deb ## Build only those for this machine
	packaging/bundle $(VERSION) $(DIST) linux

package-check: dist-native crate arduino openplc ## Use each package outside the checkout, against a broker
	@scripts/install && scripts/install fakeroot fish lintian man-db procps systemd zsh
	$(call lint_each,embedded-io embedded-storage ffi std tls openplc)
	packaging/bundle $(VERSION) $(DIST) arduino openplc
	$(TEST) --test packages -- --include-ignored $(ONLY)

c-baseline: ## Record today's C interface as the one that later releases must keep
	@scripts/install avr-libc gcc-arm-none-eabi gcc-avr libnewlib-arm-none-eabi python3
	@mkdir -p build
	packaging/record-c-interface include/rungmq.h >build/c-interface.baseline
	mv build/c-interface.baseline packaging

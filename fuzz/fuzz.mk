.PHONY: fuzz soak

fuzz: ## Fuzz each parser for SECONDS (600); ONLY=NAME picks targets
	@scripts/install build-essential clang fuzzer
	@fuzz/run $(or $(SECONDS),600) $(ONLY)

soak: command ## Have clients come and go for SECONDS (1200), and fail if the broker grows
	@scripts/install openssl
	@fuzz/soak build/bin/rungmq $(or $(SECONDS),1200)

.PHONY: arduino arduino-size

arduino: ## Build build/rungmq-arduino.zip
	@scripts/install python3 zip board-tools
	scripts/arduino-zip build/rungmq-arduino.zip

arduino-size: ## Measure the first Arduino example's flash, RAM and stack on an emulated Mega
	@scripts/install >&2
	@mkdir -p build
	@$(TEST) --quiet --test arduino -- --nocapture half_of_the_ram \
	    >build/arduino-size.log || { cat build/arduino-size.log; exit 1; }
	@grep -o 'Arduino Mega.*' build/arduino-size.log

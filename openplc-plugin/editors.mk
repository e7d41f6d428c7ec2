.PHONY: openplc-docs openplc-schema

openplc-docs: ## Regenerate docs/blocks.md and docs/pictures from the blocks and the examples
	$(CARGO) build --locked --quiet --package openplc-plugin --bin openplc-plugin
	rm -f $(filter-out %/headline.svg,$(wildcard docs/pictures/*))
	$(TARGET_DIR)/debug/openplc-plugin --docs docs

openplc-schema: ## Validate the PLCopen XML against SCHEMA, the path of tc6_xml_v201.xsd
	@test -f "$(SCHEMA)" || { echo "Set SCHEMA to plcopen/tc6_xml_v201.xsd of the v3 Editor." >&2; exit 1; }
	@scripts/install libxml2-utils
	rm -rf build/openplc-schema
	$(CARGO) run --locked --quiet --package openplc-plugin --bin openplc-plugin build/openplc-schema
	schema=$$(realpath "$(SCHEMA)") && cd build/openplc-schema && xmllint --nonet --noout --schema "$$schema" \
	    plcopen/rungmq.xml plcopen/template/plc.xml examples/v3/*/plc.xml

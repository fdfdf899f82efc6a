LINTS += lint-shell
.PHONY: lint-shell

lint-shell:
	$(call optional,shellcheck) --external-sources --check-sourced \
		$$(grep -rlE '^#!.*sh$$' --exclude-dir=target --exclude-dir=corpus .ci make fuzz tests $(wildcard packaging))

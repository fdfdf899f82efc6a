TESTS += test-alerts
.PHONY: test-alerts

PROMTOOL ?= $(call optional,promtool)

test-alerts:
	$(PROMTOOL) check rules monitoring/alerts.yml
	$(PROMTOOL) test rules monitoring/alerts-test.yml

EXTRA_DIST += tests/cases

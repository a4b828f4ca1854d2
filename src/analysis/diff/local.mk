libanalysis_la_SOURCES += src/analysis/diff/diff.c src/analysis/diff/noise.c \
	src/analysis/diff/pairing.c src/analysis/diff/print.c src/analysis/diff/runs.c \
	src/analysis/diff/side.c
tare_SOURCES += utils/tare/diff.c
dist_man_MANS += man/tare-diff.1

tests_unit_analysis_run_SOURCES += tests/unit/analysis/diff.c
INSTALLED_TESTS += tests/command/diff.sh

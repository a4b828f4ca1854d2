libanalysis_la_SOURCES += src/analysis/efficiency/figures.c src/analysis/efficiency/placement.c \
	src/analysis/efficiency/uses.c src/analysis/report/efficiency.c

tests_unit_analysis_run_SOURCES += tests/unit/analysis/efficiency.c
INSTALLED_TESTS += tests/efficiency/planted.sh

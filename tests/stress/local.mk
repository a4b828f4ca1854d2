check_PROGRAMS += tests/stress/run
tests_stress_run_SOURCES = tests/stress/churn.c tests/stress/failures.c tests/support/faults.c
tests_stress_run_LDADD = libtest.la libanalysis.la libcore.la
tests_stress_run_LDFLAGS = $(link_faults)

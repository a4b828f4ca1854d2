libanalysis_la_SOURCES += src/analysis/report/counters.c \
	src/analysis/report/region_counters.c src/analysis/report/parallel.c \
	src/analysis/report/regions.c src/analysis/report/report.c
libanalysis_la_SOURCES += src/analysis/report/causes.c src/analysis/report/code.c \
	src/analysis/report/first_look.c src/analysis/report/read.c src/analysis/report/run.c \
	src/analysis/report/sites.c

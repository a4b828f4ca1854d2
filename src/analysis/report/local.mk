libanalysis_la_SOURCES += src/analysis/report/counters.c \
	src/analysis/report/region_counters.c src/analysis/report/parallel.c \
	src/analysis/report/regions.c src/analysis/report/report.c
libanalysis_la_SOURCES += src/analysis/report/causes.c src/analysis/report/code.c \
	src/analysis/report/first_look.c src/analysis/report/read.c src/analysis/report/run.c \
	src/analysis/report/sites.c

if HAVE_YAJL
libanalysis_la_SOURCES += src/analysis/report/html.c src/analysis/report/overview.c
AM_CPPFLAGS += -DPAGE_FOLDER='"$(srcdir)/src/analysis/report"'
src/analysis/report/html.lo: src/analysis/report/page.html src/analysis/report/page.js
endif

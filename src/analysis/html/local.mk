libanalysis_la_SOURCES += src/analysis/html/facts.c src/analysis/html/intervals.c \
	src/analysis/html/omissions.c src/analysis/html/series.c src/analysis/html/timeline.c \
	src/analysis/html/boxes.c

if HAVE_ZLIB
libanalysis_la_SOURCES += src/analysis/html/files.c src/analysis/html/html.c
libanalysis_la_LIBADD += -lz
AM_CPPFLAGS += -DPAGE_FOLDER='"$(srcdir)/src/analysis/html"'
src/analysis/html/files.lo: src/analysis/html/page.html src/analysis/html/page.css \
	$(shell find '$(srcdir)/src/analysis/html/script' -name '*.js')
endif

dist_man_MANS += man/tare-page.7
INSTALLED_TESTS += tests/page/notices.sh tests/page/timeline.sh tests/page/views.sh
BENCHMARKS += tests/bench/page.sh

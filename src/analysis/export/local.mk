libanalysis_la_SOURCES += src/analysis/export/arrows.c src/analysis/export/ctf.c src/analysis/export/export.c \
	src/analysis/export/filter.c src/analysis/export/folded.c src/analysis/export/paje.c

if HAVE_YAJL
libanalysis_la_SOURCES += src/analysis/export/chrome.c
endif

if HAVE_OTF2
libanalysis_la_SOURCES += src/analysis/export/otf2.c src/analysis/export/otf2_communicators.c \
	src/analysis/export/otf2_events.c src/analysis/export/otf2_locations.c \
	src/analysis/export/otf2_metrics.c src/analysis/export/otf2_mpi.c \
	src/analysis/export/otf2_regions.c src/analysis/export/otf2_spans.c \
	src/analysis/export/otf2_teams.c
libanalysis_la_LIBADD += $(OTF2_LIBS)
endif

lib_LTLIBRARIES += libtare-timers.la
libtare_timers_la_SOURCES = src/adapters/timers/timers.c
libtare_timers_la_LDFLAGS = -version-info 1:0:0 $(link_injected)

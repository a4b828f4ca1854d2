# For each adapter that calls private functions of libtare; see libtare.h.
noinst_LTLIBRARIES += libadapter.la librefusal.la
libadapter_la_SOURCES = src/adapters/libtare.c
libadapter_la_CFLAGS = $(compile_adapter)
libadapter_la_LIBADD = librefusal.la
librefusal_la_SOURCES = src/adapters/refusal.c src/base/objects.c
librefusal_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
librefusal_la_LIBADD = libbuild.la

# This header makes libtare's private symbols weak. It tells only the assembler, so the compiler's
# code is the same. clang's assembler lists a name even where it is not used, and the linker then
# wants tare_this_thread to be marked as thread-local there too.
BUILT_SOURCES += weak-imports.h
CLEANFILES += weak-imports.h
weak-imports.h: src/libtare.map src/adapters/local.mk
	$(AM_V_GEN)sed -n '/of the same build/,$$s/^ *\(tare_.*\);/__asm__(".weak \1");/p' $< >$@
	@echo '__asm__(".type tare_this_thread, STT_TLS");' >>$@

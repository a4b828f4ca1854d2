dnl PAPI: built from its source with tare's components, or else the one that is installed.
AC_ARG_WITH([papi-source], [AS_HELP_STRING([--with-papi-source=DIR-or-TARBALL],
    [build and install PAPI 7 from this source, with tare's components])],
    [], [with_papi_source=no])
AC_ARG_WITH([papi-components], [AS_HELP_STRING([--with-papi-components="cuda rocm ..."],
    [more of PAPI's own components to build])])
AC_ARG_VAR([PAPI_OPTIONS], [more options for PAPI's configure, quoted as for the shell])

AS_IF([test "$with_papi_source" != no], [
    AS_IF([test ! -r "$with_papi_source"],
          [AC_MSG_ERROR([cannot read $with_papi_source; --with-papi-source names PAPI's folder or tarball])])
    AC_SUBST([PAPI_SOURCE], [$(realpath "$with_papi_source")])
    dnl PAPI's configure keeps only its last --with-components, so the site's are merged into ours.
    site_components=$with_papi_components
    eval "set -- $PAPI_OPTIONS"
    for option; do
        site_components="$site_components $(echo "$option" | sed -n 's/^--with-components=//p')"
    done
    PAPI_COMPONENTS=$(echo infiniband sysfs timing sde $site_components | tr ' ,' '\n\n' |
                      awk 'NF && !seen@<:@$[]0@:>@++' | xargs)
    AC_SUBST([PAPI_COMPONENTS])
    dnl With these, GCC makes one function of PAPI_read and _papi_hwi_read, which saves a mispredicted
    dnl return. PAPI compiles its shared library in the link command. Other components are untried.
    PAPI_INLINING='-flto=auto --param=max-inline-insns-auto=200 --param=inline-unit-growth=200'
    saved_cflags=$CFLAGS CFLAGS="$CFLAGS -Werror $PAPI_INLINING"
    AC_LINK_IFELSE([AC_LANG_PROGRAM], [], [PAPI_INLINING=])
    CFLAGS=$saved_cflags
    AS_IF([test "$PAPI_COMPONENTS" != 'infiniband sysfs timing sde'], [PAPI_INLINING=])
    AC_SUBST([PAPI_INLINING])
    PAPI_CFLAGS='-isystem $(PAPI_ROOT)$(includedir)'
    PAPI_LIBS='-L$(PAPI_ROOT)$(libdir) -Wl,-rpath-link,$(PAPI_ROOT)$(libdir) -R$(libdir) -lpapi'
    PAPI_PRESETS='$(datarootdir)/papi/papi_events.csv'
    state="built: $PAPI_COMPONENTS"
], [
    PKG_CHECK_MODULES([PAPI], [papi], [],
        [AC_MSG_ERROR([PAPI is missing: install libpapi-dev, or give --with-papi-source])])
    dnl PAPI's papi.pc has no rpath, without which the loader would take the system's libpapi.
    PAPI_LIBS="$PAPI_LIBS $($PKG_CONFIG --libs-only-L papi | sed 's/^-L/-R/; s/ -L/ -R/g')"
    PAPI_PRESETS=$(find "$($PKG_CONFIG --variable=prefix papi)/share/papi" -name papi_events.csv \
                   2>/dev/null | sort | tail -n 1)
    state="left out; needs --with-papi-source"
])
AC_SUBST([PAPI_PRESETS])
AM_CONDITIONAL([BUILD_PAPI], [test "$with_papi_source" != no])
summary=$(printf '  %-32s %s' "PAPI components" "$state")

# shellcheck shell=bash
# Sourced by the benchmarks that compare tare with LTTng-UST.
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
need lttng lttng-sessiond
need_namespaces
# shellcheck disable=SC2034
with_lttng=(-DLTTNG -DLTTNG_UST_TRACEPOINT_CREATE_PROBES -DLTTNG_UST_TRACEPOINT_DEFINE -llttng-ust)

# ./in-lttng COMMAND...: in a session that records the thread id, and waits rather than lose events.
cat >in-lttng <<'END'
#!/bin/sh -e
rm -rf lttng
lttng -q create bench -o lttng
lttng -q enable-channel -u --subbuf-size 4M --num-subbuf 8 --blocking-timeout inf events
lttng -q add-context -u -t vtid
lttng -q enable-event -u -c events 'peer:*'
lttng -q start
LTTNG_UST_ALLOW_BLOCKING=1 "$@"
lttng -q destroy
[ "$(du -sk lttng | cut -f1)" -gt 100 ]
END
chmod +x in-lttng

# beside_lttng COMMAND...: with a daemon of its own, which ends with it.
beside_lttng() {
    LTTNG_HOME=$PWD in_new_mounts 'mount -t tmpfs none /run; mount -t tmpfs none /dev/shm' \
        unshare --pid --fork --mount-proc sh -ec 'lttng-sessiond --no-kernel --group root --daemonize; "$@"' sh "$@"
}

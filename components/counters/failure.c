#include "counters/failure.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "counters/tree.h"

struct failure failure_of(int error, const char *text)
{
    struct failure failure = {.error = error};

    text += strspn(text, " \t\r\n");
    memcpy(failure.text, text, MIN(strcspn(text, "\r\n"), sizeof failure.text - 1));
    return failure;
}

bool failure_is_unserved(const struct failure *failure)
{
    return failure->error == -EINVAL || failure->error == -EOPNOTSUPP ||
           (failure->error == FILE_NO_NUMBER && strncmp(failure->text, "N/A", strlen("N/A")) == 0);
}

static const char *remedy_for(int error)
{
    switch (-error) {
    case EACCES:
    case EPERM:
        return "ask an administrator for read access, or run as root";
    case EMFILE:
    case ENFILE:
        return "each counter file needs a descriptor: raise `ulimit -n`, or add fewer events";
    case ENOMEM:
        return "free some memory, or add fewer events";
    case ENOENT:
    case ENODEV:
    case ENOTDIR:
        return "its device is absent or was removed; `tare list` shows what is there";
    case EBADF:
        return "the program closed tare's descriptor, and the file did not open again";
    default:
        return "the driver does not serve it now: check the device, or leave this event out";
    }
}

void failure_explain(const struct reason *reason, const char *path, struct failure failure)
{
    if (failure.error == FILE_OUTSIDE_ROOT)
        GIVE_REASON(reason,
                    "%s lies outside %s; give a path that is relative to it and stays inside", path,
                    tare_sysfs_root());
    else if (failure.error == FILE_NOT_REGULAR)
        GIVE_REASON(reason, "%s is not a regular file; name a file that holds one number", path);
    else if (failure.error == FILE_NO_NUMBER && !failure.text[0])
        GIVE_REASON(
            reason,
            "%s is empty; the device has no such counter now, so check it or leave this event "
            "out",
            path);
    else if (failure.error == FILE_NO_NUMBER)
        GIVE_REASON(reason, "%s holds \"%s\" and not the number wanted (%s); leave this event out",
                    path, failure.text,
                    *failure.text == '-' ? "only a gauge can be negative"
                                         : "a whole one, of 64 bits");
    else
        GIVE_REASON(reason, "cannot read %s: %s; %s", path, tare_error_text(failure.error),
                    remedy_for(failure.error));
}

void failure_log_error(const char *path, int error)
{
    failure_explain(NULL, path, (struct failure){.error = error});
}

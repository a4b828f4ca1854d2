#include "analysis/output/destination.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/log.h"

int cannot_write(const char *path, int error)
{
    tare_log("cannot write %s: %s", path, tare_error_text(error));
    return error ? -abs(error) : -EIO;
}

static char *draft_for(const char *path)
{
    int length = (int)strlen(path);

    while (length > 1 && path[length - 1] == '/')
        length--;
    return text_of("%.*s.%d.part", length, path, getpid());
}

int destination_open_file(struct destination *destination, const char *path)
{
    struct stat status;

    *destination = (struct destination){.path = "standard output", .file = stdout};
    if (!path || strcmp(path, "-") == 0)
        return 0;
    destination->path = path;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        destination->draft = draft_for(path);
    destination->file = destination->draft ? fopen(destination->draft, "wxe") : fopen(path, "we");
    if (destination->file)
        return 0;
    int error = cannot_write(path, errno);
    free(destination->draft);
    return error;
}

static bool is_occupied(const char *path)
{
    DIR *folder = opendir(path);
    int entries = 0;

    if (!folder)
        return errno != ENOENT;
    while (readdir(folder))
        entries++;
    closedir(folder);
    return entries > 2; /* beside . and .. */
}

int destination_open_folder(struct destination *destination, const char *path)
{
    if (is_occupied(path)) {
        tare_log("%s exists, and is not an empty folder; remove it, or name another", path);
        return -EEXIST;
    }
    *destination = (struct destination){.path = path, .draft = draft_for(path)};
    if (mkdir(destination->draft, 0777) == 0)
        return 0;
    int error = cannot_write(path, errno);
    free(destination->draft);
    return error;
}

int stream_finish(FILE *file, const char *path)
{
    int error = fflush(file) != 0 || ferror(file) ? cannot_write(path, errno) : 0;

    if (file != stdout && file != stderr && fclose(file) != 0 && !error)
        error = cannot_write(path, errno);
    clearerr(stdout); /* so that the check at the exit does not tell of the failure again */
    return error;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

void remove_tree(const char *path)
{
    enum {
        OPEN_FOLDERS_MAX = 8
    };

    nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

int destination_close(struct destination *destination, int error)
{
    int unwritten = destination->file ? stream_finish(destination->file, destination->path) : 0;

    if (!error)
        error = unwritten;
    if (destination->draft && !error && rename(destination->draft, destination->path) != 0)
        error = cannot_write(destination->path, errno);
    if (destination->draft && error)
        remove_tree(destination->draft);
    free(destination->draft);
    return error;
}

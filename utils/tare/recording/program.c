#include "program.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "analysis/memory.h"

static bool is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* As execvp, and then in the current folder, as mpirun does. */
static char *find(const char *word)
{
    const char *folders = strchr(word, '/') ? NULL : getenv("PATH");

    for (const char *end; folders; folders = *end ? end + 1 : NULL) {
        end = strchrnul(folders, ':');
        char *path =
            text_of("%.*s%s%s", (int)(end - folders), folders, end > folders ? "/" : "", word);
        if (is_program(path))
            return path;
        free(path);
    }
    return is_program(word) ? text_of("%s", word) : NULL;
}

/* The loader and libtare both ignore the environment of a program that gains privileges. */
static const char *privilege(const char *path)
{
    struct stat status;
    struct statvfs mount;

    if (stat(path, &status) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is setuid";
    if (status.st_mode & S_ISGID && status.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

static bool read_header(const char *path, ElfW(Ehdr) * header, bool *has_loader)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ElfW(Phdr) segment;

    if (fd < 0)
        return false;
    bool is_elf = read(fd, header, sizeof *header) == sizeof *header &&
                  memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
    for (size_t i = 0; is_elf && i < header->e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) > 0)
            *has_loader |= segment.p_type == PT_INTERP;
    close(fd);
    return is_elf;
}

static const char *linkage(const char *path)
{
    ElfW(Ehdr) theirs, ours;
    bool has_loader = false, unused = false;

    if (!read_header(path, &theirs, &has_loader) || !read_header("/proc/self/exe", &ours, &unused))
        return NULL;
    if (theirs.e_machine != ours.e_machine || theirs.e_ident[EI_CLASS] != ours.e_ident[EI_CLASS])
        return "is built for another architecture";
    /* Libraries have no loader either, nor has the loader itself. */
    return has_loader || strstr(basename(path), ".so") ? NULL : "is linked statically";
}

const char *program_obstacle(const char *word)
{
    OWNED *path = find(word);

    if (!path)
        return NULL;
    const char *obstacle = privilege(path);
    return obstacle ? obstacle : linkage(path);
}

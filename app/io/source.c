#include "app/io/source.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zip.h>
#include <zlib.h>

#include "comm/task/toolkit.h"

static zip_t *open_archive(const char *path, Status *status)
{
    int code;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (archive)
        return archive;
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    status_set(status, EXIT_INPUT, "%s is a damaged or truncated archive: %s", path,
               zip_error_strerror(&error));
    zip_error_fini(&error);
    return NULL;
}

bool source_list_members(const char *path, void (*visit)(const char *name, void *context),
                         void *context, Status *status)
{
    zip_t *archive = open_archive(path, status);
    if (!archive)
        return false;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); index++) {
        const char *name = zip_get_name(archive, (zip_uint64_t)index, 0);
        if (name && zip_name_locate(archive, name, 0) == index)
            visit(name, context);
    }
    zip_discard(archive);
    return true;
}

// Adding to an archive leaves the earlier member of that name in it, and NumPy reads the last.
static zip_uint64_t last_member_called(zip_t *archive, const char *member)
{
    zip_int64_t index = zip_get_num_entries(archive, 0);
    while (--index >= 0) {
        const char *name = zip_get_name(archive, (zip_uint64_t)index, 0);
        if (name && strcmp(name, member) == 0)
            break;
    }
    return (zip_uint64_t)index;
}

static bool open_member(Source *source, const char *member, Status *status)
{
    zip_stat_t facts;
    if (!(source->archive = open_archive(source->path, status)))
        return false;
    zip_uint64_t index = last_member_called(source->archive, member);
    if (zip_stat_index(source->archive, index, 0, &facts) == 0)
        source->member = zip_fopen_index(source->archive, index, 0);
    if (!source->member) {
        status_set(status, EXIT_INPUT, "cannot read %s in %s: %s", member, source->path,
                   zip_strerror(source->archive));
        zip_discard(source->archive);
        return false;
    }
    source->compressed = true;
    if (facts.size < (zip_uint64_t)source->most_bytes)
        source->most_bytes = (int64_t)facts.size;
    return true;
}

bool source_open(Source *source, const char *path, const char *member, Status *status)
{
    struct stat facts;
    *source = (Source){.path = path};
    if (stat(path, &facts) != 0)
        return status_fail(status, EXIT_INPUT, "cannot open %s: %s", path, strerror(errno));
    source->most_bytes = facts.st_size * MOST_INFLATION;
    if (member)
        return open_member(source, member, status);
    if (!(source->file = gzopen(path, "rbe")))
        return status_fail(status, EXIT_INPUT, "cannot open %s: %s", path, strerror(errno));
    gzbuffer(source->file, 64 << 10);
    source->compressed = !gzdirect(source->file);
    source->most_bytes = source->compressed ? source->most_bytes : facts.st_size;
    return true;
}

// NULL when all is well.
static const char *read_some(Source *source, char *to, int64_t bytes, int64_t *got)
{
    if (source->member) {
        *got = zip_fread(source->member, to, (zip_uint64_t)bytes);
        return *got < 0 ? zip_file_strerror(source->member) : NULL;
    }
    int code;
    *got = gzread(source->file, to, (unsigned)min64(bytes, 1 << 30));
    gzerror(source->file, &code);
    if (code == Z_OK)
        return NULL;
    if (code == Z_ERRNO || code == Z_MEM_ERROR)
        return strerror(code == Z_ERRNO ? errno : ENOMEM);
    return code == Z_BUF_ERROR ? "it is truncated" : "its compressed data is damaged";
}

int64_t source_read(Source *source, void *to, int64_t bytes, Status *status)
{
    int64_t done = 0;
    for (int64_t got = 1; done < bytes && got > 0; done += got) {
        const char *error = read_some(source, (char *)to + done, bytes - done, &got);
        if (error) {
            status_set(status, EXIT_INPUT, "cannot read %s: %s", source->path, error);
            return -1;
        }
    }
    source->position += done;
    return done;
}

void source_close(Source *source)
{
    if (source->member) {
        zip_fclose(source->member);
        zip_discard(source->archive);
    } else {
        gzclose(source->file);
    }
}

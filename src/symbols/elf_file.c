#include "symbols/elf_file.h"

#include <errno.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/input.h"

enum { RECORDED_ID_SIZE = 20 };

static struct pfl_str build_id_in(Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, description;
    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &description));) {
        const char *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && memcmp(bytes + name, "GNU", 4) == 0)
            return (struct pfl_str){bytes + description, note.n_descsz};
    }
    return (struct pfl_str){0};
}

static struct pfl_str find_build_id(Elf *elf)
{
    struct pfl_str id = {0};
    GElf_Shdr section_header;
    for (Elf_Scn *section = NULL; !id.size && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &section_header) && section_header.sh_type == SHT_NOTE)
            id = build_id_in(elf_getdata(section, NULL));
    GElf_Phdr segment;
    for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_NOTE)
            id = build_id_in(elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
                                                  segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
    return id;
}

int64_t pfl_file_time(struct timespec time)
{
    const int64_t second = 1000000000;
    return MIN(MAX((int64_t)time.tv_sec, 0), INT64_MAX / second - 1) * second + time.tv_nsec;
}

// `cp -p` sets the time of modification back, but not that of the status. A hard link changes only the latter, and
// perf makes one for its cache.
static struct pfl_file_identity identity_of(int fd, const struct stat *status)
{
    unsigned generation[2] = {0}; // The request is declared with a long, and answered with an int.
    struct statfs system;
    return (struct pfl_file_identity){status->st_ino, ioctl(fd, FS_IOC_GETVERSION, generation) == 0 ? generation[0] : 0,
                                      status->st_nlink == 1
                                          ? pfl_file_time(status->st_ctim)
                                          : MIN(pfl_file_time(status->st_mtim), pfl_file_time(status->st_ctim)),
                                      fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC};
}

// Where this fails, libelf reads the file into the heap, and does not tell.
static bool can_map(const struct pfl_input *input)
{
    void *image = mmap(NULL, input->size, PROT_READ, MAP_PRIVATE, input->fd, 0);
    return image != MAP_FAILED && munmap(image, input->size) == 0;
}

pfl_error *pfl_elf_open(const char *path, struct pfl_elf *out)
{
    struct stat status; // Programs map devices too, and merely opening one can have effects.
    if (stat(path, &status) != 0)
        return pfl_read_error(path, errno == ENAMETOOLONG ? ENOENT : errno);
    if (!S_ISREG(status.st_mode))
        return pfl_fail(PFL_UNREADABLE, path, NULL, "is not a regular file");
    SCOPED_INPUT(input);
    TRY(pfl_input_open(path, &input));
    elf_version(EV_CURRENT);
    SCOPED(pfl_elf_close) struct pfl_elf file = {.is_mapped = can_map(&input)};
    file.elf = elf_begin(input.fd, ELF_C_READ_MMAP, NULL);
    if (!file.elf || elf_kind(file.elf) != ELF_K_ELF || !gelf_getehdr(file.elf, &file.header) ||
        elf_cntl(file.elf, ELF_C_FDREAD) != 0)
        return pfl_fail(PFL_UNKNOWN_FORMAT, path, "name a program, a library, its debug file or a .sym file",
                        "is not an ELF file");
    if (file.header.e_shoff > input.size ||
        (uint64_t)file.header.e_shnum * file.header.e_shentsize > input.size - file.header.e_shoff)
        return pfl_fail(PFL_TRUNCATED, path, "copy it again", "is cut short: its section headers are missing");
    file.identity = identity_of(input.fd, &status);
    file.build_id = find_build_id(file.elf);
    file.path = strdup(path);
    if (!file.path)
        return pfl_no_memory();
    *out = file;
    memset(&file, 0, sizeof file);
    return NULL;
}

void pfl_elf_adopt(char *memory, size_t size, struct pfl_elf *out)
{
    elf_version(EV_CURRENT);
    *out = (struct pfl_elf){.elf = memory ? elf_memory(memory, size) : NULL, .memory = memory};
    if (out->elf && elf_kind(out->elf) == ELF_K_ELF && gelf_getehdr(out->elf, &out->header))
        out->build_id = find_build_id(out->elf);
    else
        pfl_elf_close(out);
}

void pfl_elf_close(struct pfl_elf *file)
{
    if (file->elf)
        elf_end(file->elf);
    free(file->path);
    free(file->memory);
    *file = (struct pfl_elf){0};
}

bool pfl_elf_has_dwarf(const struct pfl_elf *file)
{
    GElf_Shdr header;
    return pfl_elf_section(file, ".debug_info", &header) || pfl_elf_section(file, ".zdebug_info", &header);
}

Elf_Scn *pfl_elf_section(const struct pfl_elf *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!file->elf || elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *found = gelf_getshdr(section, header) ? elf_strptr(file->elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0 && header->sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

Elf_Scn *pfl_elf_section_of_type(const struct pfl_elf *file, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

struct pfl_str pfl_elf_bytes(Elf_Scn *section)
{
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct pfl_str){data->d_buf, data->d_size} : (struct pfl_str){0};
}

bool pfl_same_build_id(struct pfl_str recorded, struct pfl_str found)
{
    if (!recorded.size || !found.size)
        return false;
    for (size_t i = 0; i < MAX(recorded.size, RECORDED_ID_SIZE); i++)
        if ((i < recorded.size ? recorded.at[i] : 0) != (i < found.size ? found.at[i] : 0))
            return false;
    return true;
}

#include "subjects/io/rules/remedies.h"

enum { MANY_REPEATS = 16 };

// An extent below the mean request was not recorded.
static int64_t repeats(int64_t bytes, int64_t requests, int64_t last)
{
    return requests > 0 && last >= 0 && last < bytes && last + 1 >= bytes / requests ? bytes / (last + 1) - 1 : 0;
}

int64_t pfl_io_repeats(const struct pfl_io_file *file)
{
    return repeats(file->traffic.bytes_read, file->traffic.reads, file->last_read) +
           repeats(file->traffic.bytes_written, file->traffic.writes, file->last_written);
}

// Darshan's HDF5 module is often not built, so the name counts too.
struct pfl_io_setting pfl_io_setting_of(const struct pfl_io_job *job, const struct pfl_io_layer *layer,
                                        const struct pfl_io_file *file)
{
    const struct pfl_io_file *above = pfl_io_find_file(&job->layers[IO_MPIIO].files, file->id);
    struct pfl_str name = pfl_cstr(file->name ? file->name : "");
    return (struct pfl_io_setting){.shared = pfl_io_ranks_of(layer, file) > 1,
                                   .lustre = pfl_layout_of(&job->striping, file->id).count ||
                                             pfl_str_is(pfl_io_type_of_mount(job, file->mount), "lustre"),
                                   .hdf5 = pfl_io_find_file(&job->layers[IO_H5F].files, file->id) ||
                                           pfl_str_ends(name, ".h5") || pfl_str_ends(name, ".hdf5"),
                                   .pnetcdf = pfl_io_find_file(&job->layers[IO_PNETCDF_FILE].files, file->id) != NULL,
                                   .mpiio = above != NULL,
                                   .collective = above && above->collective > pfl_io_requests(&above->traffic) / 2,
                                   .written = (above ? above : file)->traffic.bytes_written > 0,
                                   .repeated = layer == &job->layers[IO_POSIX] && pfl_io_extent(file) < IO_MIB &&
                                               pfl_io_repeats(file) / MANY_REPEATS >= pfl_io_ranks_of(layer, file)};
}

static void put_collective_call(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    pfl_putf(out, "Use collective calls (%s), so that MPI can merge the ranks' pieces.",
             setting.hdf5      ? "H5FD_MPIO_COLLECTIVE in H5Pset_dxpl_mpio"
             : setting.pnetcdf ? "those that end in _all"
             : setting.written ? "MPI_File_write_all"
                               : "MPI_File_read_all");
}

void pfl_io_remedy_amplified(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    if (setting.shared && !setting.collective)
        put_collective_call(out, setting);
    else
        pfl_puts(out, "Lay the data out, or combine calls, so that each call covers a range without gaps.");
    pfl_putf(out, " Or try the hint romio_ds_%s=disable, and measure: it trades the extra bytes for more requests.",
             setting.written ? "write" : "read");
}

void pfl_io_remedy_syncs(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    pfl_puts(out, "Sync only where the data must survive a crash, such as at the end of a checkpoint.");
}

void pfl_io_remedy_small(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    if (setting.repeated)
        pfl_putf(out, "They go over the same bytes again and again, so keep those in memory%s.",
                 setting.written ? " and write them less often" : "");
    else if (setting.collective)
        pfl_puts(out, "The calls are collective already, so put more adjacent data in each.");
    else if (setting.mpiio && setting.shared)
        put_collective_call(out, setting);
    else
        pfl_puts(out, "Gather them into requests of 1 MiB or more, with a larger buffer or block size in the program.");
    if (setting.hdf5 && !setting.repeated)
        pfl_puts(out, " If the datasets are chunked, make the chunks larger.");
}

void pfl_io_remedy_misaligned(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    pfl_putf(out, "Pad headers and records to the %s size%s.", setting.lustre ? "stripe" : "block",
             setting.hdf5      ? " (H5Pset_alignment)"
             : setting.pnetcdf ? " (the hint nc_var_align_size)"
                               : "");
}

void pfl_io_remedy_random(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    pfl_putf(out, "Sort the requests by offset, or %s.",
             setting.written ? "work on a large range in memory and write it once"
                             : "read a large range once and pick from it in memory");
}

void pfl_io_remedy_redundant(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    pfl_putf(out, "%s, or copy it to storage local to the node first.",
             setting.shared ? "Read the data on one rank and broadcast it" : "Keep the data in memory if it fits");
}

void pfl_io_remedy_independent(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    put_collective_call(out, setting);
}

void pfl_io_remedy_narrow(struct pfl_buffer *out, struct pfl_io_setting setting)
{
    pfl_putf(out, "Stripe wider before the file is created: `lfs setstripe -c 16 FOLDER`%s.",
             setting.mpiio ? ", or the hint striping_factor" : "");
}

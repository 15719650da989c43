#include "import/losses.h"

#include "base/number.h"
#include "table/schemas/common.h"

static const struct pfl_loss_kind truncated = {"truncated", "the end of a file is missing", "files are cut short",
                                               "the figures cover only what is there; copy the recording again", false};
static const struct pfl_loss_kind corrupt = {"corrupt", "a damaged part was left out", "damaged parts were left out",
                                             "the figures cover only the rest; copy the recording again", false};
static const struct pfl_loss_kind unreadable = {"unreadable", "a file was left out", "files were left out",
                                                "the figures cover only the other files; supply it, and read again",
                                                false};

void pfl_losses_free(struct pfl_losses *losses)
{
    for (size_t i = 0; i < losses->list.count; i++) {
        free(losses->list.at[i].detail);
        free(losses->list.at[i].remedy);
    }
    free(losses->list.at);
    *losses = (struct pfl_losses){0};
}

pfl_error *pfl_lose(struct pfl_losses *losses, const struct pfl_loss_kind *kind, int64_t count,
                    const char *detail_format, ...)
{
    if (count <= 0)
        return NULL;
    for (size_t i = 0; i < losses->list.count; i++) {
        if (losses->list.at[i].kind == kind) {
            losses->list.at[i].count += count;
            return NULL;
        }
    }
    TRY(VEC_RESERVE(&losses->list, losses->list.count + 1));
    SCOPED_BUFFER(text);
    va_list arguments;
    va_start(arguments, detail_format);
    pfl_vputf(&text, detail_format, arguments);
    va_end(arguments);
    char *detail = text.failed ? NULL : strdup(pfl_buffer_cstr(&text));
    if (!detail)
        return pfl_no_memory();
    losses->list.at[losses->list.count++] = (struct pfl_loss){kind, count, detail};
    return NULL;
}

pfl_error *pfl_lose_with_remedy(struct pfl_losses *losses, const struct pfl_loss_kind *kind, int64_t count,
                                const char *remedy)
{
    size_t before = losses->list.count;
    TRY(pfl_lose(losses, kind, count, "%s", ""));
    if (losses->list.count == before)
        return NULL;
    losses->list.at[before].remedy = strdup(remedy);
    return losses->list.at[before].remedy ? NULL : pfl_no_memory();
}

pfl_error *pfl_losses_add(struct pfl_losses *losses, const struct pfl_losses *more)
{
    for (size_t i = 0; i < more->list.count; i++) {
        const struct pfl_loss *loss = &more->list.at[i];
        TRY(loss->remedy ? pfl_lose_with_remedy(losses, loss->kind, loss->count, loss->remedy)
                         : pfl_lose(losses, loss->kind, loss->count, "%s", loss->detail));
    }
    return NULL;
}

static const char *remedy_of(const struct pfl_loss *loss)
{
    return loss->remedy ? loss->remedy : loss->kind->remedy;
}

pfl_error *pfl_salvage(struct pfl_losses *losses, bool salvage, pfl_error *error)
{
    if (!error || !salvage || !pfl_error_blames_input(error))
        return error;
    const struct pfl_loss_kind *kind = error->code == PFL_TRUNCATED ? &truncated
                                       : error->code == PFL_CORRUPT ? &corrupt
                                                                    : &unreadable;
    pfl_error *outcome = pfl_lose(losses, kind, 1, "%s", error->message);
    pfl_error_free(error);
    return outcome;
}

static const char *describe(const struct pfl_loss *loss, const char *path, struct pfl_buffer *out)
{
    const char *detail = loss->detail; // It need not repeat the source's own path.
    if (pfl_str_starts(pfl_cstr(detail), path) && strncmp(detail + strlen(path), ": ", 2) == 0)
        detail += strlen(path) + 2;
    bool several = loss->count > 1 && loss->kind->many;
    if (several)
        pfl_buffer_set(out, "%s %s", pfl_human_count(loss->count).text, loss->kind->many);
    else
        pfl_buffer_set(out, "%s", loss->kind->one);
    if (*loss->detail)
        pfl_putf(out, " (%s%s)", several ? "first: " : "", detail);
    return pfl_buffer_cstr(out);
}

pfl_error *pfl_losses_list(const struct pfl_losses *losses, const char *path, struct pfl_batch *diagnostics)
{
    SCOPED_BUFFER(message);
    for (size_t i = 0; i < losses->list.count; i++) {
        const struct pfl_loss *loss = &losses->list.at[i];
        TRY(diagnostics_add(diagnostics, (struct diagnostics_row){
                                             .kind = pfl_cstr(loss->kind->kind),
                                             .count = loss->count,
                                             .message = pfl_cstr(describe(loss, path, &message)),
                                             .severity = pfl_cstr(loss->kind->note ? "note" : "warning"),
                                             .remedy = pfl_cstr(remedy_of(loss)),
                                         }));
    }
    return pfl_buffer_check(&message);
}

void pfl_losses_warn(const struct pfl_losses *losses, const struct pfl_job *job, const char *path)
{
    SCOPED_BUFFER(message);
    for (size_t i = 0; i < losses->list.count; i++) {
        const struct pfl_loss *loss = &losses->list.at[i];
        if (loss->kind->note)
            continue;
        pfl_error *warning = pfl_fail(PFL_PARTIAL, path, remedy_of(loss), "%s", describe(loss, path, &message));
        pfl_job_warn(job, false, warning);
        pfl_error_free(warning);
    }
}

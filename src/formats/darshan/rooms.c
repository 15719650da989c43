#include "formats/darshan/rooms.h"

#include <libdeflate.h>

#include "base/pages.h"

pfl_error *darshan_room_reserve(struct darshan_room *room, size_t capacity, size_t kept)
{
    if (capacity <= room->capacity)
        return NULL;
    char *bytes = pfl_allocate_large(capacity);
    if (!bytes)
        return pfl_no_memory();
    if (kept)
        memcpy(bytes, room->bytes, kept);
    free(room->bytes);
    *room = (struct darshan_room){bytes, capacity, room->inflater};
    return NULL;
}

pfl_error *darshan_rooms_lend(struct darshan_rooms *rooms, struct darshan_room *out)
{
    pthread_mutex_lock(&rooms->lock);
    *out = rooms->count ? rooms->spare[--rooms->count] : (struct darshan_room){0};
    pthread_mutex_unlock(&rooms->lock);
    out->inflater = out->inflater ? out->inflater : libdeflate_alloc_decompressor();
    return out->inflater ? NULL : pfl_no_memory();
}

void darshan_rooms_take_back(struct darshan_rooms *rooms, struct darshan_room *room)
{
    if (!room->inflater)
        return;
    pthread_mutex_lock(&rooms->lock);
    rooms->spare[rooms->count++] = *room;
    pthread_mutex_unlock(&rooms->lock);
    *room = (struct darshan_room){0};
}

void darshan_rooms_free(struct darshan_rooms *rooms)
{
    for (; rooms->count; rooms->count--) {
        free(rooms->spare[rooms->count - 1].bytes);
        libdeflate_free_decompressor(rooms->spare[rooms->count - 1].inflater);
    }
}

// A large block is a mapping of its own. It grows without a copy, and its pages cost nothing while they hold only
// zeros, as most of a log's counters do.
#include "block.h"

#include <sys/mman.h>

enum { LARGEST_ON_HEAP = 64 << 10 };

struct block_object {
    PyObject base;
    struct block block;
};

void free_block(struct block *block)
{
    if (block->capacity > LARGEST_ON_HEAP)
        munmap(block->at, block->capacity);
    else
        free(block->at);
    *block = (struct block){0};
}

static bool is_zero(const char *bytes, size_t size)
{
    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static bool grow(struct block *block, size_t capacity)
{
    char *moved;
    if (block->capacity > LARGEST_ON_HEAP)
        moved = mremap(block->at, block->capacity, capacity, MREMAP_MAYMOVE);
    else if (capacity > LARGEST_ON_HEAP)
        moved = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    else
        moved = calloc(capacity, 1);
    if (!moved || moved == MAP_FAILED)
        return false;
    if (block->capacity <= LARGEST_ON_HEAP) {
        if (!is_zero(block->at, block->size))
            memcpy(moved, block->at, block->size);
        free(block->at);
    }
    block->at = moved;
    block->capacity = capacity;
    return true;
}

char *extend_block(struct block *block, size_t more)
{
    size_t need = block->size + more;
    if (need >= block->capacity && !grow(block, MAX(need + 1, block->capacity * 2)))
        return NULL;
    block->size = need;
    return block->at + need - more;
}

pfl_error *append_to_block(struct block *block, const void *bytes, size_t size)
{
    char *end = extend_block(block, size);
    if (!end)
        return pfl_no_memory();
    if (!is_zero(bytes, size))
        memcpy(end, bytes, size);
    return NULL;
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    static uint64_t nothing;
    struct block *block = &((struct block_object *)self)->block;
    return PyBuffer_FillInfo(view, self, block->at ? block->at : (char *)&nothing, (Py_ssize_t)block->size, 0, flags);
}

static void destroy(PyObject *self)
{
    PyObject *type = (PyObject *)Py_TYPE(self);
    free_block(&((struct block_object *)self)->block);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyType_Slot slots[] = {{Py_bf_getbuffer, get_buffer}, {Py_tp_dealloc, destroy}, {0}};
PyType_Spec block_spec = {"perfloom._core.Block", sizeof(struct block_object), 0, Py_TPFLAGS_DEFAULT, slots};

PyObject *take_block(PyObject *module, struct block *block)
{
    OWNED type = PyObject_GetAttrString(module, "Block");
    struct block_object *object = type ? (struct block_object *)PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    if (object) {
        object->block = *block;
        *block = (struct block){0};
    }
    return (PyObject *)object;
}

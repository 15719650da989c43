#include "otf2/writer/old_fields.h"

enum { OLD_FUNCTION = 1, OLD_FILE = 4 };

#define ROLE(name) [PFL_OTF2_REGION_ROLE_##name]

static uint8_t old_user_type(uint8_t role, uint64_t flags)
{
    // By role, then by the flags DYNAMIC and PHASE.
    static const uint8_t types[][4] = {ROLE(FUNCTION) = {3, 31, 3, 31}, ROLE(LOOP) = {2, 30, 0, 32},
                                       ROLE(CODE) = {OLD_FUNCTION, 28, 27, 29}};
    return role == PFL_OTF2_REGION_ROLE_FILE_IO ? OLD_FILE : role < COUNT_OF(types) ? types[role][flags & 3] : 0;
}

static uint8_t old_region_type(uint64_t paradigm, uint8_t role, uint64_t flags)
{
    // clang-format off
    static const uint8_t openmp[256] = {
        ROLE(PARALLEL) = 5, ROLE(LOOP) = 6, ROLE(SECTIONS) = 7, ROLE(SECTION) = 8, ROLE(WORKSHARE) = 9,
        ROLE(SINGLE) = 10, ROLE(MASTER) = 11, ROLE(CRITICAL) = 12, ROLE(ATOMIC) = 13, ROLE(BARRIER) = 14,
        ROLE(IMPLICIT_BARRIER) = 15, ROLE(FLUSH) = 16, ROLE(CRITICAL_SBLOCK) = 17, ROLE(SINGLE_SBLOCK) = 18,
        ROLE(WRAPPER) = 19, ROLE(TASK) = 20, ROLE(TASK_WAIT) = 21, ROLE(TASK_CREATE) = 33, ROLE(ORDERED) = 34,
        ROLE(ORDERED_SBLOCK) = 35};
    static const uint8_t mpi[256] = {
        ROLE(BARRIER) = 22, ROLE(COLL_ONE2ALL) = 23, ROLE(COLL_ALL2ONE) = 24, ROLE(COLL_ALL2ALL) = 25,
        ROLE(COLL_OTHER) = 26};
    // clang-format on
    switch (paradigm) {
    case PFL_OTF2_PARADIGM_UNKNOWN:
    case PFL_OTF2_PARADIGM_COMPILER:
        return role == PFL_OTF2_REGION_ROLE_FUNCTION ? OLD_FUNCTION : 0;
    case PFL_OTF2_PARADIGM_USER:
        return old_user_type(role, flags);
    case PFL_OTF2_PARADIGM_OPENMP:
        return openmp[role];
    case PFL_OTF2_PARADIGM_MPI:
        return mpi[role];
    default:
        return 0;
    }
}

static uint8_t old_group_type(uint64_t paradigm, uint8_t type, uint64_t flags)
{
    static const uint8_t mpi[] = {[PFL_OTF2_GROUP_TYPE_COMM_GROUP] = 4,
                                  [PFL_OTF2_GROUP_TYPE_COMM_SELF] = 5,
                                  [PFL_OTF2_GROUP_TYPE_COMM_LOCATIONS] = 6};
    if (flags)
        return 0;
    if (paradigm == PFL_OTF2_PARADIGM_UNKNOWN)
        return type <= PFL_OTF2_GROUP_TYPE_METRIC ? type : 0;
    return paradigm == PFL_OTF2_PARADIGM_MPI && type < COUNT_OF(mpi) ? mpi[type] : 0;
}

#define BITS(record, field) fields[OTF2_FIELD(record, field)].value.bits

uint64_t otf2_old_field(unsigned id, const struct pfl_otf2_argument *fields)
{
    if (id == OTF2_DEF_REGION)
        return old_region_type(BITS(REGION, paradigm), (uint8_t)BITS(REGION, role), BITS(REGION, flags));
    if (id == OTF2_DEF_GROUP)
        return old_group_type(BITS(GROUP, paradigm), (uint8_t)BITS(GROUP, type), BITS(GROUP, flags));
    // The three kinds of property, which could once be only strings.
    struct pfl_otf2_value value = fields[OTF2_FIELD(LOCATION_PROPERTY, value)].value;
    return value.type == PFL_OTF2_TYPE_STRING ? value.bits : PFL_OTF2_UNDEFINED_32;
}

"""The numbers of OTF2. scripts/otf2_python.py writes this file."""

from enum import IntEnum, IntFlag

UNDEFINED_8 = 2**8 - 1
UNDEFINED_32 = 2**32 - 1
UNDEFINED_64 = 2**64 - 1
COLLECTIVE_ROOT_NONE = 2**32 - 1
COLLECTIVE_ROOT_SELF = 2**32 - 2
COLLECTIVE_ROOT_THIS_GROUP = 2**32 - 3


class Type(IntEnum):
    NONE = 0
    UINT8 = 1
    UINT16 = 2
    UINT32 = 3
    UINT64 = 4
    INT8 = 5
    INT16 = 6
    INT32 = 7
    INT64 = 8
    FLOAT = 9
    DOUBLE = 10
    STRING = 11
    ATTRIBUTE = 12
    LOCATION = 13
    REGION = 14
    GROUP = 15
    METRIC = 16
    COMM = 17
    PARAMETER = 18
    RMA_WIN = 19
    SOURCE_CODE_LOCATION = 20
    CALLING_CONTEXT = 21
    INTERRUPT_GENERATOR = 22
    IO_FILE = 23
    IO_HANDLE = 24
    LOCATION_GROUP = 25


class Paradigm(IntEnum):
    UNKNOWN = 0
    USER = 1
    COMPILER = 2
    OPENMP = 3
    MPI = 4
    CUDA = 5
    MEASUREMENT_SYSTEM = 6
    PTHREAD = 7
    HMPP = 8
    OMPSS = 9
    HARDWARE = 10
    GASPI = 11
    UPC = 12
    SHMEM = 13
    WINTHREAD = 14
    QTTHREAD = 15
    ACETHREAD = 16
    TBBTHREAD = 17
    OPENACC = 18
    OPENCL = 19
    MTAPI = 20
    SAMPLING = 21
    NONE = 22
    HIP = 23
    KOKKOS = 24
    OPENMP_TARGET = 25


class ParadigmClass(IntEnum):
    PROCESS = 0
    THREAD_FORK_JOIN = 1
    THREAD_CREATE_WAIT = 2
    ACCELERATOR = 3


class ParadigmProperty(IntEnum):
    COMM_NAME_TEMPLATE = 0
    RMA_WIN_NAME_TEMPLATE = 1
    RMA_ONLY = 2


class SystemTreeDomain(IntEnum):
    MACHINE = 0
    SHARED_MEMORY = 1
    NUMA = 2
    SOCKET = 3
    CACHE = 4
    CORE = 5
    PU = 6
    ACCELERATOR_DEVICE = 7
    NETWORKING_DEVICE = 8


class LocationGroupType(IntEnum):
    UNKNOWN = 0
    PROCESS = 1
    ACCELERATOR = 2


class LocationType(IntEnum):
    UNKNOWN = 0
    CPU_THREAD = 1
    ACCELERATOR_STREAM = 2
    METRIC = 3


class RegionRole(IntEnum):
    UNKNOWN = 0
    FUNCTION = 1
    WRAPPER = 2
    LOOP = 3
    CODE = 4
    PARALLEL = 5
    SECTIONS = 6
    SECTION = 7
    WORKSHARE = 8
    SINGLE = 9
    SINGLE_SBLOCK = 10
    MASTER = 11
    CRITICAL = 12
    CRITICAL_SBLOCK = 13
    ATOMIC = 14
    BARRIER = 15
    IMPLICIT_BARRIER = 16
    FLUSH = 17
    ORDERED = 18
    ORDERED_SBLOCK = 19
    TASK = 20
    TASK_CREATE = 21
    TASK_WAIT = 22
    COLL_ONE2ALL = 23
    COLL_ALL2ONE = 24
    COLL_ALL2ALL = 25
    COLL_OTHER = 26
    FILE_IO = 27
    POINT2POINT = 28
    RMA = 29
    DATA_TRANSFER = 30
    ARTIFICIAL = 31
    THREAD_CREATE = 32
    THREAD_WAIT = 33
    TASK_UNTIED = 34
    ALLOCATE = 35
    DEALLOCATE = 36
    REALLOCATE = 37
    FILE_IO_METADATA = 38
    CANCEL = 39
    KERNEL = 40


class RegionFlag(IntFlag):
    NONE = 0
    DYNAMIC = 1
    PHASE = 2


class GroupType(IntEnum):
    UNKNOWN = 0
    LOCATIONS = 1
    REGIONS = 2
    METRIC = 3
    COMM_LOCATIONS = 4
    COMM_GROUP = 5
    COMM_SELF = 6
    COMM_LOCATION_GROUPS = 7


class GroupFlag(IntFlag):
    NONE = 0
    GLOBAL_MEMBERS = 1


class Base(IntEnum):
    BINARY = 0
    DECIMAL = 1


class MetricOccurrence(IntEnum):
    SYNCHRONOUS_STRICT = 0
    SYNCHRONOUS = 1
    ASYNCHRONOUS = 2


class MetricType(IntEnum):
    OTHER = 0
    PAPI = 1
    RUSAGE = 2
    USER = 3


class MetricMode(IntEnum):
    ACCUMULATED_START = 0
    ACCUMULATED_POINT = 16
    ACCUMULATED_LAST = 32
    ACCUMULATED_NEXT = 48
    ABSOLUTE_POINT = 17
    ABSOLUTE_LAST = 33
    ABSOLUTE_NEXT = 49
    RELATIVE_POINT = 18
    RELATIVE_LAST = 34
    RELATIVE_NEXT = 50


class Scope(IntEnum):
    LOCATION = 0
    LOCATION_GROUP = 1
    SYSTEM_TREE_NODE = 2
    GROUP = 3


class RecorderKind(IntEnum):
    UNKNOWN = 0
    ABSTRACT = 1
    CPU = 2
    GPU = 3


class ParameterType(IntEnum):
    STRING = 0
    INT64 = 1
    UINT64 = 2


class CartPeriodic(IntEnum):
    FALSE = 0
    TRUE = 1


class InterruptGeneratorMode(IntEnum):
    TIME = 0
    COUNT = 1


class IoParadigmClass(IntEnum):
    SERIAL = 0
    PARALLEL = 1


class IoParadigmFlag(IntFlag):
    NONE = 0
    OS = 1


class IoParadigmProperty(IntEnum):
    VERSION = 0


class IoHandleFlag(IntFlag):
    NONE = 0
    PRE_CREATED = 1
    ALL_PROXY = 2


class IoAccessMode(IntEnum):
    READ_ONLY = 0
    WRITE_ONLY = 1
    READ_WRITE = 2
    EXECUTE_ONLY = 3
    SEARCH_ONLY = 4


class IoStatusFlag(IntFlag):
    NONE = 0
    CLOSE_ON_EXEC = 1
    APPEND = 2
    NON_BLOCKING = 4
    ASYNC = 8
    SYNC = 16
    DATA_SYNC = 32
    AVOID_CACHING = 64
    NO_ACCESS_TIME = 128
    DELETE_ON_CLOSE = 256


class CommFlag(IntFlag):
    NONE = 0
    CREATE_DESTROY_EVENTS = 1


class RmaWinFlag(IntFlag):
    NONE = 0
    CREATE_DESTROY_EVENTS = 1


class Measurement(IntEnum):
    ON = 1
    OFF = 2


class CollectiveOp(IntEnum):
    BARRIER = 0
    BCAST = 1
    GATHER = 2
    GATHERV = 3
    SCATTER = 4
    SCATTERV = 5
    ALLGATHER = 6
    ALLGATHERV = 7
    ALLTOALL = 8
    ALLTOALLV = 9
    ALLTOALLW = 10
    ALLREDUCE = 11
    REDUCE = 12
    REDUCE_SCATTER = 13
    SCAN = 14
    EXSCAN = 15
    REDUCE_SCATTER_BLOCK = 16
    CREATE_HANDLE = 17
    DESTROY_HANDLE = 18
    ALLOCATE = 19
    DEALLOCATE = 20
    CREATE_HANDLE_AND_ALLOCATE = 21
    DESTROY_HANDLE_AND_DEALLOCATE = 22


class RmaSyncType(IntEnum):
    MEMORY = 0
    NOTIFY_IN = 1
    NOTIFY_OUT = 2


class RmaSyncLevel(IntFlag):
    NONE = 0
    PROCESS = 1
    MEMORY = 2


class Lock(IntEnum):
    EXCLUSIVE = 0
    SHARED = 1


class RmaAtomicType(IntEnum):
    ACCUMULATE = 0
    INCREMENT = 1
    TEST_AND_SET = 2
    COMPARE_AND_SWAP = 3
    SWAP = 4
    FETCH_AND_ADD = 5
    FETCH_AND_INCREMENT = 6
    FETCH_AND_ACCUMULATE = 7


class IoCreationFlag(IntFlag):
    NONE = 0
    CREATE = 1
    TRUNCATE = 2
    DIRECTORY = 4
    EXCLUSIVE = 8
    NO_CONTROLLING_TERMINAL = 16
    NO_FOLLOW = 32
    PATH = 64
    TEMPORARY_FILE = 128
    LARGEFILE = 256
    NO_SEEK = 512
    UNIQUE = 1024


class IoSeek(IntEnum):
    FROM_START = 0
    FROM_CURRENT = 1
    FROM_END = 2
    DATA = 3
    HOLE = 4


class IoOperationMode(IntEnum):
    READ = 0
    WRITE = 1
    FLUSH = 2


class IoOperationFlag(IntFlag):
    NONE = 0
    NON_BLOCKING = 1
    COLLECTIVE = 2

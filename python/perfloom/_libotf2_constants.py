"""The constants of perfloom.libotf2. scripts/otf2_python.py writes this file."""

from ._libotf2_constant import Constant


class Type(Constant):
    pass


TYPE_NONE = Type._name("NONE", 0)
TYPE_UINT8 = Type._name("UINT8", 1)
TYPE_UINT16 = Type._name("UINT16", 2)
TYPE_UINT32 = Type._name("UINT32", 3)
TYPE_UINT64 = Type._name("UINT64", 4)
TYPE_INT8 = Type._name("INT8", 5)
TYPE_INT16 = Type._name("INT16", 6)
TYPE_INT32 = Type._name("INT32", 7)
TYPE_INT64 = Type._name("INT64", 8)
TYPE_FLOAT = Type._name("FLOAT", 9)
TYPE_DOUBLE = Type._name("DOUBLE", 10)
TYPE_STRING = Type._name("STRING", 11)
TYPE_ATTRIBUTE = Type._name("ATTRIBUTE", 12)
TYPE_LOCATION = Type._name("LOCATION", 13)
TYPE_REGION = Type._name("REGION", 14)
TYPE_GROUP = Type._name("GROUP", 15)
TYPE_METRIC = Type._name("METRIC", 16)
TYPE_COMM = Type._name("COMM", 17)
TYPE_PARAMETER = Type._name("PARAMETER", 18)
TYPE_RMA_WIN = Type._name("RMA_WIN", 19)
TYPE_SOURCE_CODE_LOCATION = Type._name("SOURCE_CODE_LOCATION", 20)
TYPE_CALLING_CONTEXT = Type._name("CALLING_CONTEXT", 21)
TYPE_INTERRUPT_GENERATOR = Type._name("INTERRUPT_GENERATOR", 22)
TYPE_IO_FILE = Type._name("IO_FILE", 23)
TYPE_IO_HANDLE = Type._name("IO_HANDLE", 24)
TYPE_LOCATION_GROUP = Type._name("LOCATION_GROUP", 25)


class Paradigm(Constant):
    pass


PARADIGM_UNKNOWN = Paradigm._name("UNKNOWN", 0)
PARADIGM_USER = Paradigm._name("USER", 1)
PARADIGM_COMPILER = Paradigm._name("COMPILER", 2)
PARADIGM_OPENMP = Paradigm._name("OPENMP", 3)
PARADIGM_MPI = Paradigm._name("MPI", 4)
PARADIGM_CUDA = Paradigm._name("CUDA", 5)
PARADIGM_MEASUREMENT_SYSTEM = Paradigm._name("MEASUREMENT_SYSTEM", 6)
PARADIGM_PTHREAD = Paradigm._name("PTHREAD", 7)
PARADIGM_HMPP = Paradigm._name("HMPP", 8)
PARADIGM_OMPSS = Paradigm._name("OMPSS", 9)
PARADIGM_HARDWARE = Paradigm._name("HARDWARE", 10)
PARADIGM_GASPI = Paradigm._name("GASPI", 11)
PARADIGM_UPC = Paradigm._name("UPC", 12)
PARADIGM_SHMEM = Paradigm._name("SHMEM", 13)
PARADIGM_WINTHREAD = Paradigm._name("WINTHREAD", 14)
PARADIGM_QTTHREAD = Paradigm._name("QTTHREAD", 15)
PARADIGM_ACETHREAD = Paradigm._name("ACETHREAD", 16)
PARADIGM_TBBTHREAD = Paradigm._name("TBBTHREAD", 17)
PARADIGM_OPENACC = Paradigm._name("OPENACC", 18)
PARADIGM_OPENCL = Paradigm._name("OPENCL", 19)
PARADIGM_MTAPI = Paradigm._name("MTAPI", 20)
PARADIGM_SAMPLING = Paradigm._name("SAMPLING", 21)
PARADIGM_NONE = Paradigm._name("NONE", 22)
PARADIGM_HIP = Paradigm._name("HIP", 23)
PARADIGM_KOKKOS = Paradigm._name("KOKKOS", 24)
PARADIGM_OPENMP_TARGET = Paradigm._name("OPENMP_TARGET", 25)


class ParadigmClass(Constant):
    pass


PARADIGM_CLASS_PROCESS = ParadigmClass._name("PROCESS", 0)
PARADIGM_CLASS_THREAD_FORK_JOIN = ParadigmClass._name("THREAD_FORK_JOIN", 1)
PARADIGM_CLASS_THREAD_CREATE_WAIT = ParadigmClass._name("THREAD_CREATE_WAIT", 2)
PARADIGM_CLASS_ACCELERATOR = ParadigmClass._name("ACCELERATOR", 3)


class ParadigmProperty(Constant):
    pass


PARADIGM_PROPERTY_COMM_NAME_TEMPLATE = ParadigmProperty._name("COMM_NAME_TEMPLATE", 0)
PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE = ParadigmProperty._name("RMA_WIN_NAME_TEMPLATE", 1)
PARADIGM_PROPERTY_RMA_ONLY = ParadigmProperty._name("RMA_ONLY", 2)


class SystemTreeDomain(Constant):
    pass


SYSTEM_TREE_DOMAIN_MACHINE = SystemTreeDomain._name("MACHINE", 0)
SYSTEM_TREE_DOMAIN_SHARED_MEMORY = SystemTreeDomain._name("SHARED_MEMORY", 1)
SYSTEM_TREE_DOMAIN_NUMA = SystemTreeDomain._name("NUMA", 2)
SYSTEM_TREE_DOMAIN_SOCKET = SystemTreeDomain._name("SOCKET", 3)
SYSTEM_TREE_DOMAIN_CACHE = SystemTreeDomain._name("CACHE", 4)
SYSTEM_TREE_DOMAIN_CORE = SystemTreeDomain._name("CORE", 5)
SYSTEM_TREE_DOMAIN_PU = SystemTreeDomain._name("PU", 6)
SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE = SystemTreeDomain._name("ACCELERATOR_DEVICE", 7)
SYSTEM_TREE_DOMAIN_NETWORKING_DEVICE = SystemTreeDomain._name("NETWORKING_DEVICE", 8)


class LocationGroupType(Constant):
    pass


LOCATION_GROUP_TYPE_UNKNOWN = LocationGroupType._name("UNKNOWN", 0)
LOCATION_GROUP_TYPE_PROCESS = LocationGroupType._name("PROCESS", 1)
LOCATION_GROUP_TYPE_ACCELERATOR = LocationGroupType._name("ACCELERATOR", 2)


class LocationType(Constant):
    pass


LOCATION_TYPE_UNKNOWN = LocationType._name("UNKNOWN", 0)
LOCATION_TYPE_CPU_THREAD = LocationType._name("CPU_THREAD", 1)
LOCATION_TYPE_ACCELERATOR_STREAM = LocationType._name("ACCELERATOR_STREAM", 2)
LOCATION_TYPE_METRIC = LocationType._name("METRIC", 3)


class RegionRole(Constant):
    pass


REGION_ROLE_UNKNOWN = RegionRole._name("UNKNOWN", 0)
REGION_ROLE_FUNCTION = RegionRole._name("FUNCTION", 1)
REGION_ROLE_WRAPPER = RegionRole._name("WRAPPER", 2)
REGION_ROLE_LOOP = RegionRole._name("LOOP", 3)
REGION_ROLE_CODE = RegionRole._name("CODE", 4)
REGION_ROLE_PARALLEL = RegionRole._name("PARALLEL", 5)
REGION_ROLE_SECTIONS = RegionRole._name("SECTIONS", 6)
REGION_ROLE_SECTION = RegionRole._name("SECTION", 7)
REGION_ROLE_WORKSHARE = RegionRole._name("WORKSHARE", 8)
REGION_ROLE_SINGLE = RegionRole._name("SINGLE", 9)
REGION_ROLE_SINGLE_SBLOCK = RegionRole._name("SINGLE_SBLOCK", 10)
REGION_ROLE_MASTER = RegionRole._name("MASTER", 11)
REGION_ROLE_CRITICAL = RegionRole._name("CRITICAL", 12)
REGION_ROLE_CRITICAL_SBLOCK = RegionRole._name("CRITICAL_SBLOCK", 13)
REGION_ROLE_ATOMIC = RegionRole._name("ATOMIC", 14)
REGION_ROLE_BARRIER = RegionRole._name("BARRIER", 15)
REGION_ROLE_IMPLICIT_BARRIER = RegionRole._name("IMPLICIT_BARRIER", 16)
REGION_ROLE_FLUSH = RegionRole._name("FLUSH", 17)
REGION_ROLE_ORDERED = RegionRole._name("ORDERED", 18)
REGION_ROLE_ORDERED_SBLOCK = RegionRole._name("ORDERED_SBLOCK", 19)
REGION_ROLE_TASK = RegionRole._name("TASK", 20)
REGION_ROLE_TASK_CREATE = RegionRole._name("TASK_CREATE", 21)
REGION_ROLE_TASK_WAIT = RegionRole._name("TASK_WAIT", 22)
REGION_ROLE_COLL_ONE2ALL = RegionRole._name("COLL_ONE2ALL", 23)
REGION_ROLE_COLL_ALL2ONE = RegionRole._name("COLL_ALL2ONE", 24)
REGION_ROLE_COLL_ALL2ALL = RegionRole._name("COLL_ALL2ALL", 25)
REGION_ROLE_COLL_OTHER = RegionRole._name("COLL_OTHER", 26)
REGION_ROLE_FILE_IO = RegionRole._name("FILE_IO", 27)
REGION_ROLE_POINT2POINT = RegionRole._name("POINT2POINT", 28)
REGION_ROLE_RMA = RegionRole._name("RMA", 29)
REGION_ROLE_DATA_TRANSFER = RegionRole._name("DATA_TRANSFER", 30)
REGION_ROLE_ARTIFICIAL = RegionRole._name("ARTIFICIAL", 31)
REGION_ROLE_THREAD_CREATE = RegionRole._name("THREAD_CREATE", 32)
REGION_ROLE_THREAD_WAIT = RegionRole._name("THREAD_WAIT", 33)
REGION_ROLE_TASK_UNTIED = RegionRole._name("TASK_UNTIED", 34)
REGION_ROLE_ALLOCATE = RegionRole._name("ALLOCATE", 35)
REGION_ROLE_DEALLOCATE = RegionRole._name("DEALLOCATE", 36)
REGION_ROLE_REALLOCATE = RegionRole._name("REALLOCATE", 37)
REGION_ROLE_FILE_IO_METADATA = RegionRole._name("FILE_IO_METADATA", 38)
REGION_ROLE_CANCEL = RegionRole._name("CANCEL", 39)
REGION_ROLE_KERNEL = RegionRole._name("KERNEL", 40)


class RegionFlag(Constant):
    pass


REGION_FLAG_NONE = RegionFlag._name("NONE", 0)
REGION_FLAG_DYNAMIC = RegionFlag._name("DYNAMIC", 1)
REGION_FLAG_PHASE = RegionFlag._name("PHASE", 2)


class GroupType(Constant):
    pass


GROUP_TYPE_UNKNOWN = GroupType._name("UNKNOWN", 0)
GROUP_TYPE_LOCATIONS = GroupType._name("LOCATIONS", 1)
GROUP_TYPE_REGIONS = GroupType._name("REGIONS", 2)
GROUP_TYPE_METRIC = GroupType._name("METRIC", 3)
GROUP_TYPE_COMM_LOCATIONS = GroupType._name("COMM_LOCATIONS", 4)
GROUP_TYPE_COMM_GROUP = GroupType._name("COMM_GROUP", 5)
GROUP_TYPE_COMM_SELF = GroupType._name("COMM_SELF", 6)
GROUP_TYPE_COMM_LOCATION_GROUPS = GroupType._name("COMM_LOCATION_GROUPS", 7)


class GroupFlag(Constant):
    pass


GROUP_FLAG_NONE = GroupFlag._name("NONE", 0)
GROUP_FLAG_GLOBAL_MEMBERS = GroupFlag._name("GLOBAL_MEMBERS", 1)


class Base(Constant):
    pass


BASE_BINARY = Base._name("BINARY", 0)
BASE_DECIMAL = Base._name("DECIMAL", 1)


class MetricOccurrence(Constant):
    pass


METRIC_SYNCHRONOUS_STRICT = MetricOccurrence._name("SYNCHRONOUS_STRICT", 0)
METRIC_SYNCHRONOUS = MetricOccurrence._name("SYNCHRONOUS", 1)
METRIC_ASYNCHRONOUS = MetricOccurrence._name("ASYNCHRONOUS", 2)


class MetricType(Constant):
    pass


METRIC_TYPE_OTHER = MetricType._name("OTHER", 0)
METRIC_TYPE_PAPI = MetricType._name("PAPI", 1)
METRIC_TYPE_RUSAGE = MetricType._name("RUSAGE", 2)
METRIC_TYPE_USER = MetricType._name("USER", 3)


class MetricMode(Constant):
    pass


METRIC_ACCUMULATED_START = MetricMode._name("ACCUMULATED_START", 0)
METRIC_ACCUMULATED_POINT = MetricMode._name("ACCUMULATED_POINT", 16)
METRIC_ACCUMULATED_LAST = MetricMode._name("ACCUMULATED_LAST", 32)
METRIC_ACCUMULATED_NEXT = MetricMode._name("ACCUMULATED_NEXT", 48)
METRIC_ABSOLUTE_POINT = MetricMode._name("ABSOLUTE_POINT", 17)
METRIC_ABSOLUTE_LAST = MetricMode._name("ABSOLUTE_LAST", 33)
METRIC_ABSOLUTE_NEXT = MetricMode._name("ABSOLUTE_NEXT", 49)
METRIC_RELATIVE_POINT = MetricMode._name("RELATIVE_POINT", 18)
METRIC_RELATIVE_LAST = MetricMode._name("RELATIVE_LAST", 34)
METRIC_RELATIVE_NEXT = MetricMode._name("RELATIVE_NEXT", 50)


class MetricScope(Constant):
    pass


SCOPE_LOCATION = MetricScope._name("LOCATION", 0)
SCOPE_LOCATION_GROUP = MetricScope._name("LOCATION_GROUP", 1)
SCOPE_SYSTEM_TREE_NODE = MetricScope._name("SYSTEM_TREE_NODE", 2)
SCOPE_GROUP = MetricScope._name("GROUP", 3)


class RecorderKind(Constant):
    pass


RECORDER_KIND_UNKNOWN = RecorderKind._name("UNKNOWN", 0)
RECORDER_KIND_ABSTRACT = RecorderKind._name("ABSTRACT", 1)
RECORDER_KIND_CPU = RecorderKind._name("CPU", 2)
RECORDER_KIND_GPU = RecorderKind._name("GPU", 3)


class ParameterType(Constant):
    pass


PARAMETER_TYPE_STRING = ParameterType._name("STRING", 0)
PARAMETER_TYPE_INT64 = ParameterType._name("INT64", 1)
PARAMETER_TYPE_UINT64 = ParameterType._name("UINT64", 2)


class CartPeriodicity(Constant):
    pass


CART_PERIODIC_FALSE = CartPeriodicity._name("FALSE", 0)
CART_PERIODIC_TRUE = CartPeriodicity._name("TRUE", 1)


class InterruptGeneratorMode(Constant):
    pass


INTERRUPT_GENERATOR_MODE_TIME = InterruptGeneratorMode._name("TIME", 0)
INTERRUPT_GENERATOR_MODE_COUNT = InterruptGeneratorMode._name("COUNT", 1)


class IoParadigmClass(Constant):
    pass


IO_PARADIGM_CLASS_SERIAL = IoParadigmClass._name("SERIAL", 0)
IO_PARADIGM_CLASS_PARALLEL = IoParadigmClass._name("PARALLEL", 1)


class IoParadigmFlag(Constant):
    pass


IO_PARADIGM_FLAG_NONE = IoParadigmFlag._name("NONE", 0)
IO_PARADIGM_FLAG_OS = IoParadigmFlag._name("OS", 1)


class IoParadigmProperty(Constant):
    pass


IO_PARADIGM_PROPERTY_VERSION = IoParadigmProperty._name("VERSION", 0)


class IoHandleFlag(Constant):
    pass


IO_HANDLE_FLAG_NONE = IoHandleFlag._name("NONE", 0)
IO_HANDLE_FLAG_PRE_CREATED = IoHandleFlag._name("PRE_CREATED", 1)
IO_HANDLE_FLAG_ALL_PROXY = IoHandleFlag._name("ALL_PROXY", 2)


class IoAccessMode(Constant):
    pass


IO_ACCESS_MODE_READ_ONLY = IoAccessMode._name("READ_ONLY", 0)
IO_ACCESS_MODE_WRITE_ONLY = IoAccessMode._name("WRITE_ONLY", 1)
IO_ACCESS_MODE_READ_WRITE = IoAccessMode._name("READ_WRITE", 2)
IO_ACCESS_MODE_EXECUTE_ONLY = IoAccessMode._name("EXECUTE_ONLY", 3)
IO_ACCESS_MODE_SEARCH_ONLY = IoAccessMode._name("SEARCH_ONLY", 4)


class IoStatusFlag(Constant):
    pass


IO_STATUS_FLAG_NONE = IoStatusFlag._name("NONE", 0)
IO_STATUS_FLAG_CLOSE_ON_EXEC = IoStatusFlag._name("CLOSE_ON_EXEC", 1)
IO_STATUS_FLAG_APPEND = IoStatusFlag._name("APPEND", 2)
IO_STATUS_FLAG_NON_BLOCKING = IoStatusFlag._name("NON_BLOCKING", 4)
IO_STATUS_FLAG_ASYNC = IoStatusFlag._name("ASYNC", 8)
IO_STATUS_FLAG_SYNC = IoStatusFlag._name("SYNC", 16)
IO_STATUS_FLAG_DATA_SYNC = IoStatusFlag._name("DATA_SYNC", 32)
IO_STATUS_FLAG_AVOID_CACHING = IoStatusFlag._name("AVOID_CACHING", 64)
IO_STATUS_FLAG_NO_ACCESS_TIME = IoStatusFlag._name("NO_ACCESS_TIME", 128)
IO_STATUS_FLAG_DELETE_ON_CLOSE = IoStatusFlag._name("DELETE_ON_CLOSE", 256)


class CommFlag(Constant):
    pass


COMM_FLAG_NONE = CommFlag._name("NONE", 0)
COMM_FLAG_CREATE_DESTROY_EVENTS = CommFlag._name("CREATE_DESTROY_EVENTS", 1)


class RmaWinFlag(Constant):
    pass


RMA_WIN_FLAG_NONE = RmaWinFlag._name("NONE", 0)
RMA_WIN_FLAG_CREATE_DESTROY_EVENTS = RmaWinFlag._name("CREATE_DESTROY_EVENTS", 1)


class MeasurementMode(Constant):
    pass


MEASUREMENT_ON = MeasurementMode._name("ON", 1)
MEASUREMENT_OFF = MeasurementMode._name("OFF", 2)


class CollectiveOp(Constant):
    pass


COLLECTIVE_OP_BARRIER = CollectiveOp._name("BARRIER", 0)
COLLECTIVE_OP_BCAST = CollectiveOp._name("BCAST", 1)
COLLECTIVE_OP_GATHER = CollectiveOp._name("GATHER", 2)
COLLECTIVE_OP_GATHERV = CollectiveOp._name("GATHERV", 3)
COLLECTIVE_OP_SCATTER = CollectiveOp._name("SCATTER", 4)
COLLECTIVE_OP_SCATTERV = CollectiveOp._name("SCATTERV", 5)
COLLECTIVE_OP_ALLGATHER = CollectiveOp._name("ALLGATHER", 6)
COLLECTIVE_OP_ALLGATHERV = CollectiveOp._name("ALLGATHERV", 7)
COLLECTIVE_OP_ALLTOALL = CollectiveOp._name("ALLTOALL", 8)
COLLECTIVE_OP_ALLTOALLV = CollectiveOp._name("ALLTOALLV", 9)
COLLECTIVE_OP_ALLTOALLW = CollectiveOp._name("ALLTOALLW", 10)
COLLECTIVE_OP_ALLREDUCE = CollectiveOp._name("ALLREDUCE", 11)
COLLECTIVE_OP_REDUCE = CollectiveOp._name("REDUCE", 12)
COLLECTIVE_OP_REDUCE_SCATTER = CollectiveOp._name("REDUCE_SCATTER", 13)
COLLECTIVE_OP_SCAN = CollectiveOp._name("SCAN", 14)
COLLECTIVE_OP_EXSCAN = CollectiveOp._name("EXSCAN", 15)
COLLECTIVE_OP_REDUCE_SCATTER_BLOCK = CollectiveOp._name("REDUCE_SCATTER_BLOCK", 16)
COLLECTIVE_OP_CREATE_HANDLE = CollectiveOp._name("CREATE_HANDLE", 17)
COLLECTIVE_OP_DESTROY_HANDLE = CollectiveOp._name("DESTROY_HANDLE", 18)
COLLECTIVE_OP_ALLOCATE = CollectiveOp._name("ALLOCATE", 19)
COLLECTIVE_OP_DEALLOCATE = CollectiveOp._name("DEALLOCATE", 20)
COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE = CollectiveOp._name("CREATE_HANDLE_AND_ALLOCATE", 21)
COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE = CollectiveOp._name("DESTROY_HANDLE_AND_DEALLOCATE", 22)


class RmaSyncType(Constant):
    pass


RMA_SYNC_TYPE_MEMORY = RmaSyncType._name("MEMORY", 0)
RMA_SYNC_TYPE_NOTIFY_IN = RmaSyncType._name("NOTIFY_IN", 1)
RMA_SYNC_TYPE_NOTIFY_OUT = RmaSyncType._name("NOTIFY_OUT", 2)


class RmaSyncLevel(Constant):
    pass


RMA_SYNC_LEVEL_NONE = RmaSyncLevel._name("NONE", 0)
RMA_SYNC_LEVEL_PROCESS = RmaSyncLevel._name("PROCESS", 1)
RMA_SYNC_LEVEL_MEMORY = RmaSyncLevel._name("MEMORY", 2)


class LockType(Constant):
    pass


LOCK_EXCLUSIVE = LockType._name("EXCLUSIVE", 0)
LOCK_SHARED = LockType._name("SHARED", 1)


class RmaAtomicType(Constant):
    pass


RMA_ATOMIC_TYPE_ACCUMULATE = RmaAtomicType._name("ACCUMULATE", 0)
RMA_ATOMIC_TYPE_INCREMENT = RmaAtomicType._name("INCREMENT", 1)
RMA_ATOMIC_TYPE_TEST_AND_SET = RmaAtomicType._name("TEST_AND_SET", 2)
RMA_ATOMIC_TYPE_COMPARE_AND_SWAP = RmaAtomicType._name("COMPARE_AND_SWAP", 3)
RMA_ATOMIC_TYPE_SWAP = RmaAtomicType._name("SWAP", 4)
RMA_ATOMIC_TYPE_FETCH_AND_ADD = RmaAtomicType._name("FETCH_AND_ADD", 5)
RMA_ATOMIC_TYPE_FETCH_AND_INCREMENT = RmaAtomicType._name("FETCH_AND_INCREMENT", 6)
RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE = RmaAtomicType._name("FETCH_AND_ACCUMULATE", 7)


class IoCreationFlag(Constant):
    pass


IO_CREATION_FLAG_NONE = IoCreationFlag._name("NONE", 0)
IO_CREATION_FLAG_CREATE = IoCreationFlag._name("CREATE", 1)
IO_CREATION_FLAG_TRUNCATE = IoCreationFlag._name("TRUNCATE", 2)
IO_CREATION_FLAG_DIRECTORY = IoCreationFlag._name("DIRECTORY", 4)
IO_CREATION_FLAG_EXCLUSIVE = IoCreationFlag._name("EXCLUSIVE", 8)
IO_CREATION_FLAG_NO_CONTROLLING_TERMINAL = IoCreationFlag._name("NO_CONTROLLING_TERMINAL", 16)
IO_CREATION_FLAG_NO_FOLLOW = IoCreationFlag._name("NO_FOLLOW", 32)
IO_CREATION_FLAG_PATH = IoCreationFlag._name("PATH", 64)
IO_CREATION_FLAG_TEMPORARY_FILE = IoCreationFlag._name("TEMPORARY_FILE", 128)
IO_CREATION_FLAG_LARGEFILE = IoCreationFlag._name("LARGEFILE", 256)
IO_CREATION_FLAG_NO_SEEK = IoCreationFlag._name("NO_SEEK", 512)
IO_CREATION_FLAG_UNIQUE = IoCreationFlag._name("UNIQUE", 1024)


class IoSeekOption(Constant):
    pass


IO_SEEK_FROM_START = IoSeekOption._name("FROM_START", 0)
IO_SEEK_FROM_CURRENT = IoSeekOption._name("FROM_CURRENT", 1)
IO_SEEK_FROM_END = IoSeekOption._name("FROM_END", 2)
IO_SEEK_DATA = IoSeekOption._name("DATA", 3)
IO_SEEK_HOLE = IoSeekOption._name("HOLE", 4)


class IoOperationMode(Constant):
    pass


IO_OPERATION_MODE_READ = IoOperationMode._name("READ", 0)
IO_OPERATION_MODE_WRITE = IoOperationMode._name("WRITE", 1)
IO_OPERATION_MODE_FLUSH = IoOperationMode._name("FLUSH", 2)


class IoOperationFlag(Constant):
    pass


IO_OPERATION_FLAG_NONE = IoOperationFlag._name("NONE", 0)
IO_OPERATION_FLAG_NON_BLOCKING = IoOperationFlag._name("NON_BLOCKING", 1)
IO_OPERATION_FLAG_COLLECTIVE = IoOperationFlag._name("COLLECTIVE", 2)


class Boolean(Constant):
    pass


FALSE = Boolean._name("FALSE", 0)
TRUE = Boolean._name("TRUE", 1)


class FlushType(Constant):
    pass


NO_FLUSH = FlushType._name("NO_FLUSH", 0)
FLUSH = FlushType._name("FLUSH", 1)


class CallbackCode(Constant):
    pass


CALLBACK_SUCCESS = CallbackCode._name("SUCCESS", 0)
CALLBACK_INTERRUPT = CallbackCode._name("INTERRUPT", 1)
CALLBACK_ERROR = CallbackCode._name("ERROR", 1)


class FileMode(Constant):
    pass


FILEMODE_WRITE = FileMode._name("WRITE", 0)
FILEMODE_READ = FileMode._name("READ", 1)
FILEMODE_MODIFY = FileMode._name("MODIFY", 2)


class FileType(Constant):
    pass


FILETYPE_ANCHOR = FileType._name("ANCHOR", 0)
FILETYPE_GLOBAL_DEFS = FileType._name("GLOBAL_DEFS", 1)
FILETYPE_LOCAL_DEFS = FileType._name("LOCAL_DEFS", 2)
FILETYPE_EVENTS = FileType._name("EVENTS", 3)
FILETYPE_SNAPSHOTS = FileType._name("SNAPSHOTS", 4)
FILETYPE_THUMBNAIL = FileType._name("THUMBNAIL", 5)
FILETYPE_MARKER = FileType._name("MARKER", 6)
FILETYPE_SIONRANKMAP = FileType._name("SIONRANKMAP", 7)


class FileSubstrate(Constant):
    pass


SUBSTRATE_UNDEFINED = FileSubstrate._name("UNDEFINED", 0)
SUBSTRATE_POSIX = FileSubstrate._name("POSIX", 1)
SUBSTRATE_SION = FileSubstrate._name("SION", 2)
SUBSTRATE_NONE = FileSubstrate._name("NONE", 3)


class Compression(Constant):
    pass


COMPRESSION_UNDEFINED = Compression._name("UNDEFINED", 0)
COMPRESSION_NONE = Compression._name("NONE", 1)
COMPRESSION_ZLIB = Compression._name("ZLIB", 2)


class IdMapMode(Constant):
    pass


ID_MAP_DENSE = IdMapMode._name("DENSE", 0)
ID_MAP_SPARSE = IdMapMode._name("SPARSE", 1)


class MetricValueProperty(Constant):
    pass


METRIC_VALUE_ACCUMULATED = MetricValueProperty._name("ACCUMULATED", 0)
METRIC_VALUE_ABSOLUTE = MetricValueProperty._name("ABSOLUTE", 1)
METRIC_VALUE_RELATIVE = MetricValueProperty._name("RELATIVE", 2)
METRIC_VALUE_MASK = MetricValueProperty._name("MASK", 15)


class MetricTiming(Constant):
    pass


METRIC_TIMING_START = MetricTiming._name("START", 0)
METRIC_TIMING_POINT = MetricTiming._name("POINT", 16)
METRIC_TIMING_LAST = MetricTiming._name("LAST", 32)
METRIC_TIMING_NEXT = MetricTiming._name("NEXT", 48)
METRIC_TIMING_MASK = MetricTiming._name("MASK", 240)


class CollectiveRoot(Constant):
    pass


COLLECTIVE_ROOT_THIS_GROUP = CollectiveRoot._name("THIS_GROUP", 4294967293)
COLLECTIVE_ROOT_SELF = CollectiveRoot._name("SELF", 4294967294)
COLLECTIVE_ROOT_NONE = CollectiveRoot._name("NONE", 4294967295)


class TaskGenerationNumber(Constant):
    pass


TASK_GENERATION_NUMBER_IMPLICIT = TaskGenerationNumber._name("IMPLICIT", 0)


class ErrorCode(Constant):
    pass


ERROR_INVALID = ErrorCode._name("INVALID", 1)
ERROR_EEXIST = ErrorCode._name("EEXIST", 19)
ERROR_INVALID_CALL = ErrorCode._name("INVALID_CALL", 77)
ERROR_INVALID_ARGUMENT = ErrorCode._name("INVALID_ARGUMENT", 78)
ERROR_INVALID_SIZE_GIVEN = ErrorCode._name("INVALID_SIZE_GIVEN", 81)
ERROR_INTEGRITY_FAULT = ErrorCode._name("INTEGRITY_FAULT", 83)
ERROR_MEM_ALLOC_FAILED = ErrorCode._name("MEM_ALLOC_FAILED", 85)
ERROR_INDEX_OUT_OF_BOUNDS = ErrorCode._name("INDEX_OUT_OF_BOUNDS", 87)
ERROR_FILE_INTERACTION = ErrorCode._name("FILE_INTERACTION", 90)
ERROR_INTERRUPTED_BY_CALLBACK = ErrorCode._name("INTERRUPTED_BY_CALLBACK", 92)
ERROR_PROPERTY_NAME_INVALID = ErrorCode._name("PROPERTY_NAME_INVALID", 93)
ERROR_PROPERTY_EXISTS = ErrorCode._name("PROPERTY_EXISTS", 94)
ERROR_PROPERTY_NOT_FOUND = ErrorCode._name("PROPERTY_NOT_FOUND", 95)
ERROR_FILE_COMPRESSION_NOT_SUPPORTED = ErrorCode._name("FILE_COMPRESSION_NOT_SUPPORTED", 97)
ERROR_FILE_SUBSTRATE_NOT_SUPPORTED = ErrorCode._name("FILE_SUBSTRATE_NOT_SUPPORTED", 101)


class MappingType(Constant):
    pass


MAPPING_STRING = MappingType._name("STRING", 0)
MAPPING_ATTRIBUTE = MappingType._name("ATTRIBUTE", 1)
MAPPING_LOCATION = MappingType._name("LOCATION", 2)
MAPPING_REGION = MappingType._name("REGION", 3)
MAPPING_GROUP = MappingType._name("GROUP", 4)
MAPPING_METRIC = MappingType._name("METRIC", 5)
MAPPING_COMM = MappingType._name("COMM", 6)
MAPPING_PARAMETER = MappingType._name("PARAMETER", 7)
MAPPING_RMA_WIN = MappingType._name("RMA_WIN", 8)
MAPPING_SOURCE_CODE_LOCATION = MappingType._name("SOURCE_CODE_LOCATION", 9)
MAPPING_CALLING_CONTEXT = MappingType._name("CALLING_CONTEXT", 10)
MAPPING_INTERRUPT_GENERATOR = MappingType._name("INTERRUPT_GENERATOR", 11)
MAPPING_IO_FILE = MappingType._name("IO_FILE", 12)
MAPPING_IO_HANDLE = MappingType._name("IO_HANDLE", 13)
MAPPING_LOCATION_GROUP = MappingType._name("LOCATION_GROUP", 14)
MAPPING_MAX = MappingType._name("MAX", 15)
UNDEFINED_UINT8 = Constant(2**8 - 1)
UNDEFINED_INT8 = Constant(-(2**7))
UNDEFINED_UINT16 = Constant(2**16 - 1)
UNDEFINED_INT16 = Constant(-(2**15))
UNDEFINED_UINT32 = Constant(2**32 - 1)
UNDEFINED_INT32 = Constant(-(2**31))
UNDEFINED_UINT64 = Constant(2**64 - 1)
UNDEFINED_INT64 = Constant(-(2**63))
StringRef = Constant
UNDEFINED_STRING = UNDEFINED_UINT32
AttributeRef = Constant
UNDEFINED_ATTRIBUTE = UNDEFINED_UINT32
LocationRef = Constant
UNDEFINED_LOCATION = UNDEFINED_UINT64
RegionRef = Constant
UNDEFINED_REGION = UNDEFINED_UINT32
GroupRef = Constant
UNDEFINED_GROUP = UNDEFINED_UINT32
MetricRef = Constant
UNDEFINED_METRIC = UNDEFINED_UINT32
CommRef = Constant
UNDEFINED_COMM = UNDEFINED_UINT32
ParameterRef = Constant
UNDEFINED_PARAMETER = UNDEFINED_UINT32
RmaWinRef = Constant
UNDEFINED_RMA_WIN = UNDEFINED_UINT32
SourceCodeLocationRef = Constant
UNDEFINED_SOURCE_CODE_LOCATION = UNDEFINED_UINT32
CallingContextRef = Constant
UNDEFINED_CALLING_CONTEXT = UNDEFINED_UINT32
InterruptGeneratorRef = Constant
UNDEFINED_INTERRUPT_GENERATOR = UNDEFINED_UINT32
IoFileRef = Constant
UNDEFINED_IO_FILE = UNDEFINED_UINT32
IoHandleRef = Constant
UNDEFINED_IO_HANDLE = UNDEFINED_UINT32
LocationGroupRef = Constant
UNDEFINED_LOCATION_GROUP = UNDEFINED_UINT32
SystemTreeNodeRef = Constant
UNDEFINED_SYSTEM_TREE_NODE = UNDEFINED_UINT32
CallsiteRef = Constant
UNDEFINED_CALLSITE = UNDEFINED_UINT32
CallpathRef = Constant
UNDEFINED_CALLPATH = UNDEFINED_UINT32
MetricMemberRef = Constant
UNDEFINED_METRIC_MEMBER = UNDEFINED_UINT32
CartDimensionRef = Constant
UNDEFINED_CART_DIMENSION = UNDEFINED_UINT32
CartTopologyRef = Constant
UNDEFINED_CART_TOPOLOGY = UNDEFINED_UINT32
IoParadigmRef = Constant
UNDEFINED_IO_PARADIGM = UNDEFINED_UINT8
TimeStamp = Constant
UNDEFINED_TIMESTAMP = UNDEFINED_UINT64
UNDEFINED_TYPE = UNDEFINED_UINT8
CHUNK_SIZE_MIN = Constant(256 << 10)
CHUNK_SIZE_MAX = Constant(16 << 20)

"""perfloom.libotf2: alone, and beside `_otf2` of the package otf2."""

import ctypes
import inspect
import random
import subprocess

import perfloom
import pytest
from perfloom import _otf2 as native
from perfloom import libotf2 as ours
from perfloom.otf2 import Type
from support.tool import needs, table

CHUNK = 256 << 10
WRITERS = ("EvtWriter_", "GlobalDefWriter_", "DefWriter_")
FAMILIES = (*WRITERS, "Archive_", "AttributeList_", "IdMap_")


@pytest.fixture(scope="module")
def theirs():
    return pytest.importorskip("_otf2")


def open_archive(otf2, folder, pre_flush=None, post_flush=None):
    archive = otf2.Archive_Open(
        str(folder), "traces", otf2.FILEMODE_WRITE, CHUNK, CHUNK, otf2.SUBSTRATE_POSIX, otf2.COMPRESSION_NONE
    )
    callbacks = otf2.FlushCallbacks(pre_flush or (lambda *_: otf2.FLUSH), post_flush)
    otf2.Archive_SetFlushCallbacks(archive, callbacks, None)
    otf2.Archive_SetSerialCollectiveCallbacks(archive)
    otf2.Archive_OpenEvtFiles(archive)
    otf2.Archive_OpenDefFiles(archive)
    return archive, callbacks  # libotf2 keeps only a pointer to them.


def required(function):
    return [name for name, one in inspect.signature(function).parameters.items() if one.default is one.empty]


def test_functions_have_the_keywords_of_otf2(theirs):
    for name in (name for name in vars(ours) if name.startswith(FAMILIES)):
        assert required(getattr(ours, name)) == required(getattr(theirs, name)), name
    wanted = [name for name in vars(theirs) if name.startswith((*WRITERS, "AttributeList_", "IdMap_"))]
    missing = {name for name in wanted if not hasattr(ours, name) and "Rewind" not in name}
    assert missing == {"EvtWriter_SetLocationID", "IdMap_TraverseCallback"}


def test_constants_have_the_values_and_classes_of_otf2(theirs):
    constants = {name: value for name, value in vars(ours).items() if isinstance(value, ours.Constant)}
    assert len(constants) > 350
    for name, value in constants.items():
        other = getattr(theirs, name)
        assert value.value == other.value, name
        assert type(value) is ours.Constant or type(value).__name__ == type(other).__name__, name


def number_of(chance, kind):
    """Often at an edge, where the encoding changes."""
    kind = Type(kind)
    if kind in (Type.FLOAT, Type.DOUBLE):
        return chance.choice([0.0, -1.5, chance.uniform(-1e9, 1e9)])
    bits = int(kind.name.partition("INT")[2]) if kind <= Type.INT64 else 64 if kind is Type.LOCATION else 32
    number = chance.choice([0, 2**bits - 1, 2 ** (bits - 1), chance.getrandbits(chance.randint(1, bits))])
    return number - 2**bits if kind.name.startswith("INT") and number >> (bits - 1) else number


def event_functions():
    """Each with the fields of its record. The functions are in the catalogue's order."""
    names = [name for name, one in vars(ours).items() if name.startswith("EvtWriter_") and "time" in required(one)]
    records = filter(None, (native.record(ours.FILETYPE_EVENTS, number) for number in range(256)))
    return [(name, fields) for name, (_, fields) in zip(names, records, strict=True)]


def random_fields(otf2, chance, fields):
    for _, shape, kind, is_list in fields:
        if shape:
            members = {Type.INT64: "signed_int", Type.UINT64: "unsigned_int", Type.DOUBLE: "floating_point"}
            kinds = chance.choices(list(members), k=chance.randint(1, 40))
            yield [otf2.Type(one.value) for one in kinds]
            yield [otf2.MetricValue(**{members[one]: number_of(chance, one)}) for one in kinds]
        else:
            yield [number_of(chance, kind) for _ in range(chance.randrange(90))] if is_list else number_of(chance, kind)


def write_random_events(otf2, folder, seed):
    chance, functions = random.Random(seed), event_functions()
    archive, _callbacks = open_archive(otf2, folder)
    writers = [otf2.Archive_GetEvtWriter(archive, location) for location in (0, 2**40)]
    attributes, time = otf2.AttributeList_New(), 0
    for _ in range(16_000):
        keys = chance.sample(range(300), chance.choice([0, 0, 1, 9]))
        for key in keys:
            kind = chance.choice(list(Type)[1:])
            name = kind.name.title().replace("_", "") + "Ref" * (kind >= Type.STRING)
            getattr(otf2, f"AttributeList_Add{name}")(attributes, key, number_of(chance, kind))
        if len(keys) > 1:
            otf2.AttributeList_RemoveAttribute(attributes, chance.choice(keys))
        name, fields = chance.choice(functions)
        time += chance.choice([0, 1, 2**33])
        values = [chance.choice(writers), attributes, time, *random_fields(otf2, chance, fields)]
        getattr(otf2, name)(**dict(zip(required(getattr(ours, name)), values, strict=True)))
    counts = [otf2.EvtWriter_GetNumberOfEvents(writer) for writer in writers]
    for writer in writers:
        otf2.Archive_CloseEvtWriter(archive, writer)
    otf2.Archive_Close(archive)
    return counts, {path.name: path.read_bytes() for path in (folder / "traces").iterdir()}


def test_a_random_script_writes_the_event_files_of_otf2(theirs, tmp_path):
    counts, files = write_random_events(ours, tmp_path / "ours", 1)
    assert (counts, files) == write_random_events(theirs, tmp_path / "theirs", 1)
    assert len(files) == 2 and all(len(content) > CHUNK for content in files.values())


def write_every_definition(otf2, folder):
    """Every argument is a small number of its own, so that none can take another's place unseen."""
    archive, _callbacks = open_archive(otf2, folder)
    local = otf2.Archive_GetDefWriter(archive, 7)
    value = otf2.AttributeValue(int16=-5)
    special = {"string": "maß", "value": value, "values": [value], "types": [otf2.TYPE_INT16], "numberOfEvents": 0}
    for prefix, writer in (
        ("DefWriter_Write", local),
        ("GlobalDefWriter_Write", otf2.Archive_GetGlobalDefWriter(archive)),
    ):
        for name, function in vars(ours).items():
            if name.startswith(prefix) and "Mapping" not in name:
                given = {
                    keyword: special.get(keyword, [number] if "Sequence" in str(one.annotation) else number)
                    for number, (keyword, one) in enumerate(inspect.signature(function).parameters.items())
                }
                given |= {"type": otf2.TYPE_INT16} if "value" in given else {}
                getattr(otf2, name)(**given | {"writerHandle": writer})
    for kind, (ids, optimize) in enumerate(
        [([0, 1, 9], False), ([0, 1, 9], True), ([3, 1], True), ([5, 1, 2, 9, 4], True)]
    ):
        otf2.DefWriter_WriteMappingTable(local, otf2.MappingType(kind), otf2.IdMap_CreateFromUint64Array(ids, optimize))
    assert otf2.IdMap_CreateFromUint64Array([0, 1], True) is None
    otf2.Archive_CloseDefWriter(archive, local)
    counts = otf2.Archive_GetNumberOfLocations(archive), otf2.Archive_GetNumberOfGlobalDefinitions(archive)
    otf2.Archive_Close(archive)
    return counts, (folder / "traces.def").read_bytes(), (folder / "traces" / "7.def").read_bytes()


def test_every_definition_has_the_bytes_of_otf2(theirs, tmp_path):
    assert write_every_definition(ours, tmp_path / "ours") == write_every_definition(theirs, tmp_path / "theirs")


def test_numbers_may_be_as_ctypes_takes_them(tmp_path):
    files = []
    for name, root, size in ("plain", 2**32 - 1, 8), ("loose", -1, ctypes.c_uint64(8)):
        archive, _ = open_archive(ours, tmp_path / name)
        events = ours.Archive_GetEvtWriter(archive, ours.LocationRef(0))
        ours.EvtWriter_MpiCollectiveEnd(events, None, 1, ours.COLLECTIVE_OP_BARRIER, 0, root, size, 0)
        with pytest.raises(OverflowError, match="region"):
            ours.EvtWriter_Enter(events, None, 2, 2**32)
        ours.Archive_Close(archive)
        files.append((tmp_path / name / "traces" / "0.evt").read_bytes())
    assert files[0] == files[1]
    assert (ours.REGION_FLAG_DYNAMIC | ours.REGION_FLAG_PHASE).value == 3 and ours.Paradigm.MPI is ours.PARADIGM_MPI


def test_mistakes_raise_its_error_and_spoil_nothing(tmp_path):
    archive, _ = open_archive(ours, tmp_path)
    events, attributes = ours.Archive_GetEvtWriter(archive, 0), ours.AttributeList_New()
    ours.EvtWriter_Enter(events, None, 10, 0)
    ours.AttributeList_AddUint8(attributes, 1, 2)
    ours.Archive_SetProperty(archive, "a::b", "c", False)
    for code, function, *arguments in [
        (ours.ERROR_INVALID_ARGUMENT, ours.EvtWriter_Leave, events, attributes, 9, 0),
        (ours.ERROR_INVALID_ARGUMENT, ours.AttributeList_AddDouble, attributes, 1, 0.5),
        (ours.ERROR_INVALID_ARGUMENT, ours.AttributeList_GetDouble, attributes, 1),
        (ours.ERROR_INVALID_ARGUMENT, ours.IdMap_AddIdPair, ours.IdMap_Create(ours.ID_MAP_DENSE, 2), 1, 1),
        (ours.ERROR_PROPERTY_EXISTS, ours.Archive_SetProperty, archive, "A::B", "d", False),
        (ours.ERROR_PROPERTY_NAME_INVALID, ours.Archive_SetProperty, archive, "plain", "d", True),
        (ours.ERROR_EEXIST, open_archive, ours, tmp_path),
    ]:
        with pytest.raises(ours.Error) as caught:
            function(*arguments)
        assert caught.value.code == code, function
    assert ours.AttributeList_GetUint8(attributes, 1) == 2
    ours.EvtWriter_Leave(events, None, 25, 0)
    define = ours.Archive_GetGlobalDefWriter(archive)
    ours.GlobalDefWriter_WriteClockProperties(define, 10**9, 0, 25, ours.UNDEFINED_TIMESTAMP)
    ours.GlobalDefWriter_WriteString(define, 0, "main")
    ours.GlobalDefWriter_WriteRegion(define, 0, 0, 0, 0, ours.REGION_ROLE_FUNCTION, ours.PARADIGM_USER, 0, 0, 0, 0)
    ours.GlobalDefWriter_WriteLocation(define, 0, 0, ours.LOCATION_TYPE_CPU_THREAD, 2, ours.UNDEFINED_LOCATION_GROUP)
    ours.Archive_Close(archive)
    assert [(row["name"], row["duration"]) for row in table("slices", tmp_path)] == [("main", 15)]
    with pytest.raises(ours.Error, match="closed"):
        ours.EvtWriter_Enter(events, None, 30, 0)


@needs("otf2-print")
def test_the_anchor_keeps_what_was_set_before_the_callbacks(tmp_path):
    archive = ours.Archive_Open(tmp_path, "t", ours.FILEMODE_WRITE, CHUNK, ours.UNDEFINED_UINT64, 1, 1)
    ours.Archive_SetSerialCollectiveCallbacks(archive)
    ours.Archive_SetCreator(archive, "early")
    ours.Archive_SetBoolProperty(archive, "my::flag", True, False)
    calls = []
    ours.Archive_SetFlushCallbacks(
        archive, ours.FlushCallbacks(lambda *call: calls.append(call[:2]) or ours.FLUSH, None), 5
    )
    ours.GlobalDefWriter_WriteString(ours.Archive_GetGlobalDefWriter(archive), 0, "")
    ours.Archive_SetMachineName(archive, "late")
    ours.Archive_Close(archive)
    assert calls == [(5, ours.FILETYPE_GLOBAL_DEFS), (5, ours.FILETYPE_ANCHOR)]
    printed = subprocess.run(["otf2-print", "-I", tmp_path / "t.otf2"], capture_output=True, text=True).stdout
    assert {"early", "late", "MY::FLAG", "true"} <= set(printed.split())


def test_what_is_not_there_says_what_to_use(tmp_path):
    for name, remedy in ("Reader_Open", "perfloom.open"), ("Archive_SetCollectiveCallbacks", "join=True"):
        with pytest.raises(AttributeError, match=remedy):
            getattr(perfloom.libotf2, name)
    with pytest.raises(ours.Error, match=r"perfloom\.open"):
        ours.Archive_Open(tmp_path, "t", ours.FILEMODE_READ, CHUNK, CHUNK, ours.SUBSTRATE_POSIX, ours.COMPRESSION_NONE)

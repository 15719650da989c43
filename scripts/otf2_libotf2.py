"""The records and constants of perfloom.libotf2, for otf2_python.py: the catalogue under `_otf2`'s names."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from typing import Protocol

VALUE, TEXT = 1, 2


class Field(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def shape(self) -> int: ...
    @property
    def is_list(self) -> bool: ...


Records = Mapping[int, tuple[str, Sequence[Field]]]
Enums = Mapping[str, tuple[str, Mapping[str, int]]]

# A record or a field is named as in the catalogue, in camel case, unless it is here. The last pattern that fits wins.
FUNCTIONS = {
    "parameter_int64": "ParameterInt",
    "parameter_uint64": "ParameterUnsignedInt",
    "io_change_flags": "IoChangeStatusFlags",
}
EVENT_KEYWORDS = {
    "*": "request=requestID operation=collectiveOp threads=numberOfRequestedThreads lock=lockID order=acquisitionOrder"
    " task=taskID window=win matching=matchingId paradigm=model team=threadTeam creator=creatingThread"
    " generation=generationNumber contingent=threadContingent sequence=sequenceCount context=callingContext"
    " generator=interruptGenerator message=messageId",
    "buffer_flush": "stop_tick=stopTime",
    "measurement_on_off": "mode=measurementMode",
    "mpi_*": "tag=msgTag bytes=msgLength",
    "mpi_probe": "tag=tag",
    "mpi_imrecv*": "request=requestId",
    "[mn]*_collective_*": "bytes_sent=sizeSent bytes_received=sizeReceived",
    "parameter_string": "value=string",
    "rma_*": "lock=lockId",
    "rma_atomic": "operation=type",
    "io_seek": "offset_requested=offsetRequest offset=offsetResult",
    "io_operation_begin": "flags=operationFlags bytes=bytesRequest",
    "io_operation_complete": "bytes=bytesResult",
    "program_begin": "program=programName arguments=programArguments",
}
DEFINITION_KEYWORDS = {
    "*": "id=self node=systemTreeNode line=lineNumber context=callingContext",
    "clock_properties": "resolution=timerResolution offset=globalOffset length=traceLength unix_ns=realtimeTimestamp",
    "paradigm": "class=paradigmClass",
    "io_paradigm": "class=ioParadigmClass flags=ioParadigmFlags",
    "string": "text=string",
    "system_tree_node": "class=className",
    "system_tree_node_domain": "domain=systemTreeDomain",
    "location*": "type=locationType events=numberOfEvents group=locationGroup",
    "location_group": "type=locationGroupType node=systemTreeParent creator=creatingLocationGroup",
    "region": "file=sourceFile first_line=beginLineNumber last_line=endLineNumber role=regionRole flags=regionFlags",
    "callsite": "file=sourceFile entered=enteredRegion left=leftRegion",
    "group": "type=groupType flags=groupFlags",
    "metric_*": "type=metricType mode=metricMode members=metricMembers occurrence=metricOccurrence class=metricClass"
    " scope_type=metricScope",
    "parameter": "type=parameterType",
    "rma_win": "communicator=comm",
    "cart_*": "periodic=cartPeriodicity dimensions=cartDimensions topology=cartTopology",
    "calling_context": "place=sourceCodeLocation",
    "interrupt_generator": "mode=interruptGeneratorMode",
    "io_file_property": "file=ioFile",
    "io_handle": "flags=ioHandleFlags communicator=comm",
    "io_pre_created_handle_state": "handle=ioHandle",
    "inter_comm": "common=commonCommunicator",
}
# Where the parameters do not come in the order that the fields have on disk.
ORDERS = {
    "attribute": "id name description type",
    "region": "id name canonical_name description role paradigm flags file first_line last_line",
    "group": "id name type paradigm flags members",
}

CLASSES = {
    "Scope": "MetricScope",
    "CartPeriodic": "CartPeriodicity",
    "Measurement": "MeasurementMode",
    "Lock": "LockType",
    "IoSeek": "IoSeekOption",
}
# The enums that the writer's header has no use for: the prefix, and the members. One with no number has the next.
OTHER_ENUMS = {
    "Boolean": ("", "FALSE TRUE"),
    "FlushType": ("", "NO_FLUSH FLUSH"),
    "CallbackCode": ("CALLBACK_", "SUCCESS INTERRUPT ERROR=1"),
    "FileMode": ("FILEMODE_", "WRITE READ MODIFY"),
    "FileType": ("FILETYPE_", "ANCHOR GLOBAL_DEFS LOCAL_DEFS EVENTS SNAPSHOTS THUMBNAIL MARKER SIONRANKMAP"),
    "FileSubstrate": ("SUBSTRATE_", "UNDEFINED POSIX SION NONE"),
    "Compression": ("COMPRESSION_", "UNDEFINED NONE ZLIB"),
    "IdMapMode": ("ID_MAP_", "DENSE SPARSE"),
    "MetricValueProperty": ("METRIC_VALUE_", "ACCUMULATED ABSOLUTE RELATIVE MASK=15"),
    "MetricTiming": ("METRIC_TIMING_", "START POINT=16 LAST=32 NEXT=48 MASK=240"),
    "CollectiveRoot": ("COLLECTIVE_ROOT_", f"THIS_GROUP={2**32 - 3} SELF NONE"),
    "TaskGenerationNumber": ("TASK_GENERATION_NUMBER_", "IMPLICIT"),
    "ErrorCode": (
        "ERROR_",
        "INVALID=1 EEXIST=19 INVALID_CALL=77 INVALID_ARGUMENT INVALID_SIZE_GIVEN=81 INTEGRITY_FAULT=83"
        " MEM_ALLOC_FAILED=85 INDEX_OUT_OF_BOUNDS=87 FILE_INTERACTION=90 INTERRUPTED_BY_CALLBACK=92"
        " PROPERTY_NAME_INVALID PROPERTY_EXISTS PROPERTY_NOT_FOUND FILE_COMPRESSION_NOT_SUPPORTED=97"
        " FILE_SUBSTRATE_NOT_SUPPORTED=101",
    ),
}
# References of 32 bits, besides those that an attribute can hold.
OTHER_REFERENCES = ("SYSTEM_TREE_NODE", "CALLSITE", "CALLPATH", "METRIC_MEMBER", "CART_DIMENSION", "CART_TOPOLOGY")

RECORDS_HEAD = """
from collections.abc import Sequence

from ._libotf2_values import AttributeList, AttributeValue, MetricValue, _properties, _readings, _typed
from ._libotf2_writers import DefWriter, EvtWriter, GlobalDefWriter
"""


def title(name: str) -> str:
    return name.title().replace("_", "")


def camel(name: str) -> str:
    return name[0].lower() + title(name)[1:]


def parameters_of(field: Field, keyword: str) -> tuple[list[str], str]:
    """The parameters that stand for a field, and what is written for it."""
    if field.shape != VALUE:
        return [f"{keyword}: {'str' if field.shape == TEXT else 'Sequence[int]' if field.is_list else 'int'}"], keyword
    if not field.is_list:
        return ["type: int", "value: AttributeValue"], "_typed(type, value)"
    if field.name == "values":
        return ["typeIDs: Sequence[int]", "metricValues: Sequence[MetricValue]"], "_readings(typeIDs, metricValues)"
    lists = ["properties: Sequence[int]", "types: Sequence[int]", "values: Sequence[AttributeValue]"]
    return lists, "_properties(properties, types, values)"


def function(writer: str, number: int, record: str, fields: Sequence[Field]) -> str:
    is_event = writer == "EvtWriter"
    patterns = EVENT_KEYWORDS if is_event else DEFINITION_KEYWORDS
    pairs = " ".join(words for pattern, words in patterns.items() if fnmatch(record, pattern))
    keywords = dict(pair.split("=") for pair in pairs.split())
    parts = {field.name: parameters_of(field, keywords.get(field.name, camel(field.name))) for field in fields}
    order = ORDERS[record].split() if record in ORDERS else list(parts)
    parameters = ", ".join(parameter for name in order for parameter in parts[name][0])
    arguments = ", ".join(argument for _, argument in parts.values())
    name = FUNCTIONS.get(record, title(record))
    if is_event:
        head = f"EvtWriter_{name}(writer: EvtWriter, attributeList: AttributeList | None, time: int, {parameters})"
        return (
            f"def {head} -> None:\n    writer.put({number}, attributeList and attributeList.items, time, {arguments})\n"
        )
    head = f"{writer}_Write{name}(writerHandle: {writer}, {parameters})"
    return f"def {head} -> None:\n    writerHandle.define({number}, {arguments})\n"


def attribute_functions(name: str, number: int) -> str:
    if number > 10:
        suffix, keyword, kind = f"{title(name)}Ref", f"{camel(name)}Ref", "int"
    else:
        member = {"FLOAT": "float32", "DOUBLE": "float64"}.get(name, name.lower())
        suffix, keyword, kind = title(name), f"{member}Value", "float" if member.startswith("float") else "int"
    return "".join(
        f"def AttributeList_Add{one}(attributeList: AttributeList, attribute: int, {keyword}: {kind}) -> None:\n"
        f"    attributeList.add(attribute, {number}, {keyword})\n"
        f"def AttributeList_Get{one}(attributeList: AttributeList, attribute: int) -> {kind}:\n"
        f"    return {kind}(attributeList.number(attribute, {number}))\n"
        for one in [suffix] + ["String"] * (name == "STRING")
    )


def records_module(notice: str, writers: Mapping[str, Records], enums: Enums) -> str:
    parts = [f'"""The functions of perfloom.libotf2 for each record and type. {notice}"""\n{RECORDS_HEAD}']
    parts += [function(writer, number, *one) for writer, found in writers.items() for number, one in found.items()]
    parts += [attribute_functions(name, number) for name, number in enums["Type"][1].items() if number]
    return "".join(parts)


def numbered(words: str) -> dict[str, int]:
    members, number = {}, -1
    for word in words.split():
        name, _, given = word.partition("=")
        members[name] = number = int(given or number + 1)
    return members


def constants_module(notice: str, enums: Enums) -> str:
    references = [name for name, number in enums["Type"][1].items() if number > 10]
    others = {**OTHER_ENUMS, "MappingType": ("MAPPING_", " ".join([*references, "MAX"]))}
    every = {**enums, **{name: (prefix, numbered(words)) for name, (prefix, words) in others.items()}}
    parts = [f'"""The constants of perfloom.libotf2. {notice}"""\n\nfrom ._libotf2_constant import Constant\n']
    for name, (prefix, members) in every.items():
        kind = CLASSES.get(name, name)
        parts.append(f"class {kind}(Constant):\n    pass\n")
        parts += [f'{prefix}{member} = {kind}._name("{member}", {number})\n' for member, number in members.items()]
    for bits in (8, 16, 32, 64):
        parts.append(f"UNDEFINED_UINT{bits} = Constant(2**{bits} - 1)\n")
        parts.append(f"UNDEFINED_INT{bits} = Constant(-(2**{bits - 1}))\n")
    for name in (*references, *OTHER_REFERENCES, "IO_PARADIGM"):
        bits = {"LOCATION": 64, "IO_PARADIGM": 8}.get(name, 32)
        parts.append(f"{title(name)}Ref = Constant\nUNDEFINED_{name} = UNDEFINED_UINT{bits}\n")
    parts.append("TimeStamp = Constant\nUNDEFINED_TIMESTAMP = UNDEFINED_UINT64\nUNDEFINED_TYPE = UNDEFINED_UINT8\n")
    parts.append("CHUNK_SIZE_MIN = Constant(256 << 10)\nCHUNK_SIZE_MAX = Constant(16 << 20)\n")
    return "".join(parts)

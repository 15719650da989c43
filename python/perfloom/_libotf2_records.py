"""The functions of perfloom.libotf2 for each record and type. scripts/otf2_python.py writes this file."""

from collections.abc import Sequence

from ._libotf2_values import AttributeList, AttributeValue, MetricValue, _properties, _readings, _typed
from ._libotf2_writers import DefWriter, EvtWriter, GlobalDefWriter


def EvtWriter_BufferFlush(writer: EvtWriter, attributeList: AttributeList | None, time: int, stopTime: int) -> None:
    writer.put(10, attributeList and attributeList.items, time, stopTime)


def EvtWriter_MeasurementOnOff(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, measurementMode: int
) -> None:
    writer.put(11, attributeList and attributeList.items, time, measurementMode)


def EvtWriter_Enter(writer: EvtWriter, attributeList: AttributeList | None, time: int, region: int) -> None:
    writer.put(12, attributeList and attributeList.items, time, region)


def EvtWriter_Leave(writer: EvtWriter, attributeList: AttributeList | None, time: int, region: int) -> None:
    writer.put(13, attributeList and attributeList.items, time, region)


def EvtWriter_MpiSend(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    receiver: int,
    communicator: int,
    msgTag: int,
    msgLength: int,
) -> None:
    writer.put(14, attributeList and attributeList.items, time, receiver, communicator, msgTag, msgLength)


def EvtWriter_MpiIsend(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    receiver: int,
    communicator: int,
    msgTag: int,
    msgLength: int,
    requestID: int,
) -> None:
    writer.put(15, attributeList and attributeList.items, time, receiver, communicator, msgTag, msgLength, requestID)


def EvtWriter_MpiIsendComplete(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, requestID: int
) -> None:
    writer.put(16, attributeList and attributeList.items, time, requestID)


def EvtWriter_MpiIrecvRequest(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, requestID: int
) -> None:
    writer.put(17, attributeList and attributeList.items, time, requestID)


def EvtWriter_MpiRecv(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    sender: int,
    communicator: int,
    msgTag: int,
    msgLength: int,
) -> None:
    writer.put(18, attributeList and attributeList.items, time, sender, communicator, msgTag, msgLength)


def EvtWriter_MpiIrecv(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    sender: int,
    communicator: int,
    msgTag: int,
    msgLength: int,
    requestID: int,
) -> None:
    writer.put(19, attributeList and attributeList.items, time, sender, communicator, msgTag, msgLength, requestID)


def EvtWriter_MpiRequestTest(writer: EvtWriter, attributeList: AttributeList | None, time: int, requestID: int) -> None:
    writer.put(20, attributeList and attributeList.items, time, requestID)


def EvtWriter_MpiRequestCancelled(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, requestID: int
) -> None:
    writer.put(21, attributeList and attributeList.items, time, requestID)


def EvtWriter_MpiCollectiveBegin(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
) -> None:
    writer.put(
        22,
        attributeList and attributeList.items,
        time,
    )


def EvtWriter_MpiCollectiveEnd(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    collectiveOp: int,
    communicator: int,
    root: int,
    sizeSent: int,
    sizeReceived: int,
) -> None:
    writer.put(
        23, attributeList and attributeList.items, time, collectiveOp, communicator, root, sizeSent, sizeReceived
    )


def EvtWriter_OmpFork(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, numberOfRequestedThreads: int
) -> None:
    writer.put(24, attributeList and attributeList.items, time, numberOfRequestedThreads)


def EvtWriter_OmpJoin(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
) -> None:
    writer.put(
        25,
        attributeList and attributeList.items,
        time,
    )


def EvtWriter_OmpAcquireLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, lockID: int, acquisitionOrder: int
) -> None:
    writer.put(26, attributeList and attributeList.items, time, lockID, acquisitionOrder)


def EvtWriter_OmpReleaseLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, lockID: int, acquisitionOrder: int
) -> None:
    writer.put(27, attributeList and attributeList.items, time, lockID, acquisitionOrder)


def EvtWriter_OmpTaskCreate(writer: EvtWriter, attributeList: AttributeList | None, time: int, taskID: int) -> None:
    writer.put(28, attributeList and attributeList.items, time, taskID)


def EvtWriter_OmpTaskSwitch(writer: EvtWriter, attributeList: AttributeList | None, time: int, taskID: int) -> None:
    writer.put(29, attributeList and attributeList.items, time, taskID)


def EvtWriter_OmpTaskComplete(writer: EvtWriter, attributeList: AttributeList | None, time: int, taskID: int) -> None:
    writer.put(30, attributeList and attributeList.items, time, taskID)


def EvtWriter_Metric(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    metric: int,
    typeIDs: Sequence[int],
    metricValues: Sequence[MetricValue],
) -> None:
    writer.put(31, attributeList and attributeList.items, time, metric, _readings(typeIDs, metricValues))


def EvtWriter_ParameterString(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, parameter: int, string: int
) -> None:
    writer.put(32, attributeList and attributeList.items, time, parameter, string)


def EvtWriter_ParameterInt(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, parameter: int, value: int
) -> None:
    writer.put(33, attributeList and attributeList.items, time, parameter, value)


def EvtWriter_ParameterUnsignedInt(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, parameter: int, value: int
) -> None:
    writer.put(34, attributeList and attributeList.items, time, parameter, value)


def EvtWriter_RmaWinCreate(writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int) -> None:
    writer.put(35, attributeList and attributeList.items, time, win)


def EvtWriter_RmaWinDestroy(writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int) -> None:
    writer.put(36, attributeList and attributeList.items, time, win)


def EvtWriter_RmaCollectiveBegin(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
) -> None:
    writer.put(
        37,
        attributeList and attributeList.items,
        time,
    )


def EvtWriter_RmaCollectiveEnd(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    collectiveOp: int,
    syncLevel: int,
    win: int,
    root: int,
    bytesSent: int,
    bytesReceived: int,
) -> None:
    writer.put(
        38, attributeList and attributeList.items, time, collectiveOp, syncLevel, win, root, bytesSent, bytesReceived
    )


def EvtWriter_RmaGroupSync(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, syncLevel: int, win: int, group: int
) -> None:
    writer.put(39, attributeList and attributeList.items, time, syncLevel, win, group)


def EvtWriter_RmaRequestLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, remote: int, lockId: int, lockType: int
) -> None:
    writer.put(40, attributeList and attributeList.items, time, win, remote, lockId, lockType)


def EvtWriter_RmaAcquireLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, remote: int, lockId: int, lockType: int
) -> None:
    writer.put(41, attributeList and attributeList.items, time, win, remote, lockId, lockType)


def EvtWriter_RmaTryLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, remote: int, lockId: int, lockType: int
) -> None:
    writer.put(42, attributeList and attributeList.items, time, win, remote, lockId, lockType)


def EvtWriter_RmaReleaseLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, remote: int, lockId: int
) -> None:
    writer.put(43, attributeList and attributeList.items, time, win, remote, lockId)


def EvtWriter_RmaSync(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, remote: int, syncType: int
) -> None:
    writer.put(44, attributeList and attributeList.items, time, win, remote, syncType)


def EvtWriter_RmaWaitChange(writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int) -> None:
    writer.put(45, attributeList and attributeList.items, time, win)


def EvtWriter_RmaPut(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    win: int,
    remote: int,
    bytes: int,
    matchingId: int,
) -> None:
    writer.put(46, attributeList and attributeList.items, time, win, remote, bytes, matchingId)


def EvtWriter_RmaGet(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    win: int,
    remote: int,
    bytes: int,
    matchingId: int,
) -> None:
    writer.put(47, attributeList and attributeList.items, time, win, remote, bytes, matchingId)


def EvtWriter_RmaAtomic(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    win: int,
    remote: int,
    type: int,
    bytesSent: int,
    bytesReceived: int,
    matchingId: int,
) -> None:
    writer.put(48, attributeList and attributeList.items, time, win, remote, type, bytesSent, bytesReceived, matchingId)


def EvtWriter_RmaOpCompleteBlocking(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, matchingId: int
) -> None:
    writer.put(49, attributeList and attributeList.items, time, win, matchingId)


def EvtWriter_RmaOpCompleteNonBlocking(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, matchingId: int
) -> None:
    writer.put(50, attributeList and attributeList.items, time, win, matchingId)


def EvtWriter_RmaOpTest(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, matchingId: int
) -> None:
    writer.put(51, attributeList and attributeList.items, time, win, matchingId)


def EvtWriter_RmaOpCompleteRemote(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, win: int, matchingId: int
) -> None:
    writer.put(52, attributeList and attributeList.items, time, win, matchingId)


def EvtWriter_ThreadFork(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, model: int, numberOfRequestedThreads: int
) -> None:
    writer.put(53, attributeList and attributeList.items, time, model, numberOfRequestedThreads)


def EvtWriter_ThreadJoin(writer: EvtWriter, attributeList: AttributeList | None, time: int, model: int) -> None:
    writer.put(54, attributeList and attributeList.items, time, model)


def EvtWriter_ThreadTeamBegin(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, threadTeam: int
) -> None:
    writer.put(55, attributeList and attributeList.items, time, threadTeam)


def EvtWriter_ThreadTeamEnd(writer: EvtWriter, attributeList: AttributeList | None, time: int, threadTeam: int) -> None:
    writer.put(56, attributeList and attributeList.items, time, threadTeam)


def EvtWriter_ThreadAcquireLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, model: int, lockID: int, acquisitionOrder: int
) -> None:
    writer.put(57, attributeList and attributeList.items, time, model, lockID, acquisitionOrder)


def EvtWriter_ThreadReleaseLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, model: int, lockID: int, acquisitionOrder: int
) -> None:
    writer.put(58, attributeList and attributeList.items, time, model, lockID, acquisitionOrder)


def EvtWriter_ThreadTaskCreate(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    threadTeam: int,
    creatingThread: int,
    generationNumber: int,
) -> None:
    writer.put(59, attributeList and attributeList.items, time, threadTeam, creatingThread, generationNumber)


def EvtWriter_ThreadTaskSwitch(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    threadTeam: int,
    creatingThread: int,
    generationNumber: int,
) -> None:
    writer.put(60, attributeList and attributeList.items, time, threadTeam, creatingThread, generationNumber)


def EvtWriter_ThreadTaskComplete(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    threadTeam: int,
    creatingThread: int,
    generationNumber: int,
) -> None:
    writer.put(61, attributeList and attributeList.items, time, threadTeam, creatingThread, generationNumber)


def EvtWriter_ThreadCreate(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, threadContingent: int, sequenceCount: int
) -> None:
    writer.put(62, attributeList and attributeList.items, time, threadContingent, sequenceCount)


def EvtWriter_ThreadBegin(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, threadContingent: int, sequenceCount: int
) -> None:
    writer.put(63, attributeList and attributeList.items, time, threadContingent, sequenceCount)


def EvtWriter_ThreadWait(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, threadContingent: int, sequenceCount: int
) -> None:
    writer.put(64, attributeList and attributeList.items, time, threadContingent, sequenceCount)


def EvtWriter_ThreadEnd(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, threadContingent: int, sequenceCount: int
) -> None:
    writer.put(65, attributeList and attributeList.items, time, threadContingent, sequenceCount)


def EvtWriter_CallingContextEnter(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, callingContext: int, unwindDistance: int
) -> None:
    writer.put(66, attributeList and attributeList.items, time, callingContext, unwindDistance)


def EvtWriter_CallingContextLeave(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, callingContext: int
) -> None:
    writer.put(67, attributeList and attributeList.items, time, callingContext)


def EvtWriter_CallingContextSample(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    callingContext: int,
    unwindDistance: int,
    interruptGenerator: int,
) -> None:
    writer.put(68, attributeList and attributeList.items, time, callingContext, unwindDistance, interruptGenerator)


def EvtWriter_IoCreateHandle(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    handle: int,
    mode: int,
    creationFlags: int,
    statusFlags: int,
) -> None:
    writer.put(69, attributeList and attributeList.items, time, handle, mode, creationFlags, statusFlags)


def EvtWriter_IoDestroyHandle(writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int) -> None:
    writer.put(70, attributeList and attributeList.items, time, handle)


def EvtWriter_IoDuplicateHandle(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, oldHandle: int, newHandle: int, statusFlags: int
) -> None:
    writer.put(71, attributeList and attributeList.items, time, oldHandle, newHandle, statusFlags)


def EvtWriter_IoSeek(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    handle: int,
    offsetRequest: int,
    whence: int,
    offsetResult: int,
) -> None:
    writer.put(72, attributeList and attributeList.items, time, handle, offsetRequest, whence, offsetResult)


def EvtWriter_IoChangeStatusFlags(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int, statusFlags: int
) -> None:
    writer.put(73, attributeList and attributeList.items, time, handle, statusFlags)


def EvtWriter_IoDeleteFile(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, ioParadigm: int, file: int
) -> None:
    writer.put(74, attributeList and attributeList.items, time, ioParadigm, file)


def EvtWriter_IoOperationBegin(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    handle: int,
    mode: int,
    operationFlags: int,
    bytesRequest: int,
    matchingId: int,
) -> None:
    writer.put(75, attributeList and attributeList.items, time, handle, mode, operationFlags, bytesRequest, matchingId)


def EvtWriter_IoOperationTest(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int, matchingId: int
) -> None:
    writer.put(76, attributeList and attributeList.items, time, handle, matchingId)


def EvtWriter_IoOperationIssued(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int, matchingId: int
) -> None:
    writer.put(77, attributeList and attributeList.items, time, handle, matchingId)


def EvtWriter_IoOperationComplete(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int, bytesResult: int, matchingId: int
) -> None:
    writer.put(78, attributeList and attributeList.items, time, handle, bytesResult, matchingId)


def EvtWriter_IoOperationCancelled(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int, matchingId: int
) -> None:
    writer.put(79, attributeList and attributeList.items, time, handle, matchingId)


def EvtWriter_IoAcquireLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int, lockType: int
) -> None:
    writer.put(80, attributeList and attributeList.items, time, handle, lockType)


def EvtWriter_IoReleaseLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int, lockType: int
) -> None:
    writer.put(81, attributeList and attributeList.items, time, handle, lockType)


def EvtWriter_IoTryLock(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, handle: int, lockType: int
) -> None:
    writer.put(82, attributeList and attributeList.items, time, handle, lockType)


def EvtWriter_ProgramBegin(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, programName: int, programArguments: Sequence[int]
) -> None:
    writer.put(83, attributeList and attributeList.items, time, programName, programArguments)


def EvtWriter_ProgramEnd(writer: EvtWriter, attributeList: AttributeList | None, time: int, exitStatus: int) -> None:
    writer.put(84, attributeList and attributeList.items, time, exitStatus)


def EvtWriter_NonBlockingCollectiveRequest(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, requestID: int
) -> None:
    writer.put(85, attributeList and attributeList.items, time, requestID)


def EvtWriter_NonBlockingCollectiveComplete(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    collectiveOp: int,
    communicator: int,
    root: int,
    sizeSent: int,
    sizeReceived: int,
    requestID: int,
) -> None:
    writer.put(
        86,
        attributeList and attributeList.items,
        time,
        collectiveOp,
        communicator,
        root,
        sizeSent,
        sizeReceived,
        requestID,
    )


def EvtWriter_CommCreate(writer: EvtWriter, attributeList: AttributeList | None, time: int, communicator: int) -> None:
    writer.put(87, attributeList and attributeList.items, time, communicator)


def EvtWriter_CommDestroy(writer: EvtWriter, attributeList: AttributeList | None, time: int, communicator: int) -> None:
    writer.put(88, attributeList and attributeList.items, time, communicator)


def EvtWriter_MpiProbe(
    writer: EvtWriter,
    attributeList: AttributeList | None,
    time: int,
    sender: int,
    communicator: int,
    tag: int,
    messageId: int,
) -> None:
    writer.put(89, attributeList and attributeList.items, time, sender, communicator, tag, messageId)


def EvtWriter_MpiMrecv(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, messageId: int, msgLength: int
) -> None:
    writer.put(90, attributeList and attributeList.items, time, messageId, msgLength)


def EvtWriter_MpiImrecvRequest(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, messageId: int, requestId: int
) -> None:
    writer.put(91, attributeList and attributeList.items, time, messageId, requestId)


def EvtWriter_MpiImrecv(
    writer: EvtWriter, attributeList: AttributeList | None, time: int, requestId: int, msgLength: int
) -> None:
    writer.put(92, attributeList and attributeList.items, time, requestId, msgLength)


def GlobalDefWriter_WriteClockProperties(
    writerHandle: GlobalDefWriter, timerResolution: int, globalOffset: int, traceLength: int, realtimeTimestamp: int
) -> None:
    writerHandle.define(5, timerResolution, globalOffset, traceLength, realtimeTimestamp)


def GlobalDefWriter_WriteParadigm(writerHandle: GlobalDefWriter, paradigm: int, name: int, paradigmClass: int) -> None:
    writerHandle.define(6, paradigm, name, paradigmClass)


def GlobalDefWriter_WriteParadigmProperty(
    writerHandle: GlobalDefWriter, paradigm: int, property: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(7, paradigm, property, _typed(type, value))


def GlobalDefWriter_WriteIoParadigm(
    writerHandle: GlobalDefWriter,
    self: int,
    identification: int,
    name: int,
    ioParadigmClass: int,
    ioParadigmFlags: int,
    properties: Sequence[int],
    types: Sequence[int],
    values: Sequence[AttributeValue],
) -> None:
    writerHandle.define(
        8, self, identification, name, ioParadigmClass, ioParadigmFlags, _properties(properties, types, values)
    )


def GlobalDefWriter_WriteString(writerHandle: GlobalDefWriter, self: int, string: str) -> None:
    writerHandle.define(10, self, string)


def GlobalDefWriter_WriteAttribute(
    writerHandle: GlobalDefWriter, self: int, name: int, description: int, type: int
) -> None:
    writerHandle.define(11, self, name, type, description)


def GlobalDefWriter_WriteSystemTreeNode(
    writerHandle: GlobalDefWriter, self: int, name: int, className: int, parent: int
) -> None:
    writerHandle.define(12, self, name, className, parent)


def GlobalDefWriter_WriteLocationGroup(
    writerHandle: GlobalDefWriter,
    self: int,
    name: int,
    locationGroupType: int,
    systemTreeParent: int,
    creatingLocationGroup: int,
) -> None:
    writerHandle.define(13, self, name, locationGroupType, systemTreeParent, creatingLocationGroup)


def GlobalDefWriter_WriteLocation(
    writerHandle: GlobalDefWriter, self: int, name: int, locationType: int, numberOfEvents: int, locationGroup: int
) -> None:
    writerHandle.define(14, self, name, locationType, numberOfEvents, locationGroup)


def GlobalDefWriter_WriteRegion(
    writerHandle: GlobalDefWriter,
    self: int,
    name: int,
    canonicalName: int,
    description: int,
    regionRole: int,
    paradigm: int,
    regionFlags: int,
    sourceFile: int,
    beginLineNumber: int,
    endLineNumber: int,
) -> None:
    writerHandle.define(
        15,
        self,
        name,
        description,
        sourceFile,
        beginLineNumber,
        endLineNumber,
        canonicalName,
        regionRole,
        paradigm,
        regionFlags,
    )


def GlobalDefWriter_WriteCallsite(
    writerHandle: GlobalDefWriter, self: int, sourceFile: int, lineNumber: int, enteredRegion: int, leftRegion: int
) -> None:
    writerHandle.define(16, self, sourceFile, lineNumber, enteredRegion, leftRegion)


def GlobalDefWriter_WriteCallpath(writerHandle: GlobalDefWriter, self: int, parent: int, region: int) -> None:
    writerHandle.define(17, self, parent, region)


def GlobalDefWriter_WriteGroup(
    writerHandle: GlobalDefWriter,
    self: int,
    name: int,
    groupType: int,
    paradigm: int,
    groupFlags: int,
    members: Sequence[int],
) -> None:
    writerHandle.define(18, self, name, members, groupType, paradigm, groupFlags)


def GlobalDefWriter_WriteMetricMember(
    writerHandle: GlobalDefWriter,
    self: int,
    name: int,
    description: int,
    metricType: int,
    metricMode: int,
    valueType: int,
    base: int,
    exponent: int,
    unit: int,
) -> None:
    writerHandle.define(19, self, name, description, metricType, metricMode, valueType, base, exponent, unit)


def GlobalDefWriter_WriteMetricClass(
    writerHandle: GlobalDefWriter, self: int, metricMembers: Sequence[int], metricOccurrence: int, recorderKind: int
) -> None:
    writerHandle.define(20, self, metricMembers, metricOccurrence, recorderKind)


def GlobalDefWriter_WriteMetricInstance(
    writerHandle: GlobalDefWriter, self: int, metricClass: int, recorder: int, metricScope: int, scope: int
) -> None:
    writerHandle.define(21, self, metricClass, recorder, metricScope, scope)


def GlobalDefWriter_WriteComm(
    writerHandle: GlobalDefWriter, self: int, name: int, group: int, parent: int, flags: int
) -> None:
    writerHandle.define(22, self, name, group, parent, flags)


def GlobalDefWriter_WriteParameter(writerHandle: GlobalDefWriter, self: int, name: int, parameterType: int) -> None:
    writerHandle.define(23, self, name, parameterType)


def GlobalDefWriter_WriteRmaWin(writerHandle: GlobalDefWriter, self: int, name: int, comm: int, flags: int) -> None:
    writerHandle.define(24, self, name, comm, flags)


def GlobalDefWriter_WriteMetricClassRecorder(writerHandle: GlobalDefWriter, metric: int, recorder: int) -> None:
    writerHandle.define(25, metric, recorder)


def GlobalDefWriter_WriteSystemTreeNodeProperty(
    writerHandle: GlobalDefWriter, systemTreeNode: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(26, systemTreeNode, name, _typed(type, value))


def GlobalDefWriter_WriteSystemTreeNodeDomain(
    writerHandle: GlobalDefWriter, systemTreeNode: int, systemTreeDomain: int
) -> None:
    writerHandle.define(27, systemTreeNode, systemTreeDomain)


def GlobalDefWriter_WriteLocationGroupProperty(
    writerHandle: GlobalDefWriter, locationGroup: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(28, locationGroup, name, _typed(type, value))


def GlobalDefWriter_WriteLocationProperty(
    writerHandle: GlobalDefWriter, location: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(29, location, name, _typed(type, value))


def GlobalDefWriter_WriteCartDimension(
    writerHandle: GlobalDefWriter, self: int, name: int, size: int, cartPeriodicity: int
) -> None:
    writerHandle.define(30, self, name, size, cartPeriodicity)


def GlobalDefWriter_WriteCartTopology(
    writerHandle: GlobalDefWriter, self: int, name: int, communicator: int, cartDimensions: Sequence[int]
) -> None:
    writerHandle.define(31, self, name, communicator, cartDimensions)


def GlobalDefWriter_WriteCartCoordinate(
    writerHandle: GlobalDefWriter, cartTopology: int, rank: int, coordinates: Sequence[int]
) -> None:
    writerHandle.define(32, cartTopology, rank, coordinates)


def GlobalDefWriter_WriteSourceCodeLocation(
    writerHandle: GlobalDefWriter, self: int, file: int, lineNumber: int
) -> None:
    writerHandle.define(33, self, file, lineNumber)


def GlobalDefWriter_WriteCallingContext(
    writerHandle: GlobalDefWriter, self: int, region: int, sourceCodeLocation: int, parent: int
) -> None:
    writerHandle.define(34, self, region, sourceCodeLocation, parent)


def GlobalDefWriter_WriteCallingContextProperty(
    writerHandle: GlobalDefWriter, callingContext: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(35, callingContext, name, _typed(type, value))


def GlobalDefWriter_WriteInterruptGenerator(
    writerHandle: GlobalDefWriter,
    self: int,
    name: int,
    interruptGeneratorMode: int,
    base: int,
    exponent: int,
    period: int,
) -> None:
    writerHandle.define(36, self, name, interruptGeneratorMode, base, exponent, period)


def GlobalDefWriter_WriteIoFileProperty(
    writerHandle: GlobalDefWriter, ioFile: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(37, ioFile, name, _typed(type, value))


def GlobalDefWriter_WriteIoRegularFile(writerHandle: GlobalDefWriter, self: int, name: int, scope: int) -> None:
    writerHandle.define(38, self, name, scope)


def GlobalDefWriter_WriteIoDirectory(writerHandle: GlobalDefWriter, self: int, name: int, scope: int) -> None:
    writerHandle.define(39, self, name, scope)


def GlobalDefWriter_WriteIoHandle(
    writerHandle: GlobalDefWriter,
    self: int,
    name: int,
    file: int,
    ioParadigm: int,
    ioHandleFlags: int,
    comm: int,
    parent: int,
) -> None:
    writerHandle.define(40, self, name, file, ioParadigm, ioHandleFlags, comm, parent)


def GlobalDefWriter_WriteIoPreCreatedHandleState(
    writerHandle: GlobalDefWriter, ioHandle: int, mode: int, statusFlags: int
) -> None:
    writerHandle.define(41, ioHandle, mode, statusFlags)


def GlobalDefWriter_WriteCallpathParameter(
    writerHandle: GlobalDefWriter, callpath: int, parameter: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(42, callpath, parameter, _typed(type, value))


def GlobalDefWriter_WriteInterComm(
    writerHandle: GlobalDefWriter, self: int, name: int, groupA: int, groupB: int, commonCommunicator: int, flags: int
) -> None:
    writerHandle.define(43, self, name, groupA, groupB, commonCommunicator, flags)


def DefWriter_WriteString(writerHandle: DefWriter, self: int, string: str) -> None:
    writerHandle.define(10, self, string)


def DefWriter_WriteAttribute(writerHandle: DefWriter, self: int, name: int, description: int, type: int) -> None:
    writerHandle.define(11, self, name, type, description)


def DefWriter_WriteSystemTreeNode(writerHandle: DefWriter, self: int, name: int, className: int, parent: int) -> None:
    writerHandle.define(12, self, name, className, parent)


def DefWriter_WriteLocationGroup(
    writerHandle: DefWriter,
    self: int,
    name: int,
    locationGroupType: int,
    systemTreeParent: int,
    creatingLocationGroup: int,
) -> None:
    writerHandle.define(13, self, name, locationGroupType, systemTreeParent, creatingLocationGroup)


def DefWriter_WriteLocation(
    writerHandle: DefWriter, self: int, name: int, locationType: int, numberOfEvents: int, locationGroup: int
) -> None:
    writerHandle.define(14, self, name, locationType, numberOfEvents, locationGroup)


def DefWriter_WriteRegion(
    writerHandle: DefWriter,
    self: int,
    name: int,
    canonicalName: int,
    description: int,
    regionRole: int,
    paradigm: int,
    regionFlags: int,
    sourceFile: int,
    beginLineNumber: int,
    endLineNumber: int,
) -> None:
    writerHandle.define(
        15,
        self,
        name,
        description,
        sourceFile,
        beginLineNumber,
        endLineNumber,
        canonicalName,
        regionRole,
        paradigm,
        regionFlags,
    )


def DefWriter_WriteCallsite(
    writerHandle: DefWriter, self: int, sourceFile: int, lineNumber: int, enteredRegion: int, leftRegion: int
) -> None:
    writerHandle.define(16, self, sourceFile, lineNumber, enteredRegion, leftRegion)


def DefWriter_WriteCallpath(writerHandle: DefWriter, self: int, parent: int, region: int) -> None:
    writerHandle.define(17, self, parent, region)


def DefWriter_WriteGroup(
    writerHandle: DefWriter,
    self: int,
    name: int,
    groupType: int,
    paradigm: int,
    groupFlags: int,
    members: Sequence[int],
) -> None:
    writerHandle.define(18, self, name, members, groupType, paradigm, groupFlags)


def DefWriter_WriteMetricMember(
    writerHandle: DefWriter,
    self: int,
    name: int,
    description: int,
    metricType: int,
    metricMode: int,
    valueType: int,
    base: int,
    exponent: int,
    unit: int,
) -> None:
    writerHandle.define(19, self, name, description, metricType, metricMode, valueType, base, exponent, unit)


def DefWriter_WriteMetricClass(
    writerHandle: DefWriter, self: int, metricMembers: Sequence[int], metricOccurrence: int, recorderKind: int
) -> None:
    writerHandle.define(20, self, metricMembers, metricOccurrence, recorderKind)


def DefWriter_WriteMetricInstance(
    writerHandle: DefWriter, self: int, metricClass: int, recorder: int, metricScope: int, scope: int
) -> None:
    writerHandle.define(21, self, metricClass, recorder, metricScope, scope)


def DefWriter_WriteComm(writerHandle: DefWriter, self: int, name: int, group: int, parent: int, flags: int) -> None:
    writerHandle.define(22, self, name, group, parent, flags)


def DefWriter_WriteParameter(writerHandle: DefWriter, self: int, name: int, parameterType: int) -> None:
    writerHandle.define(23, self, name, parameterType)


def DefWriter_WriteRmaWin(writerHandle: DefWriter, self: int, name: int, comm: int, flags: int) -> None:
    writerHandle.define(24, self, name, comm, flags)


def DefWriter_WriteMetricClassRecorder(writerHandle: DefWriter, metric: int, recorder: int) -> None:
    writerHandle.define(25, metric, recorder)


def DefWriter_WriteSystemTreeNodeProperty(
    writerHandle: DefWriter, systemTreeNode: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(26, systemTreeNode, name, _typed(type, value))


def DefWriter_WriteSystemTreeNodeDomain(writerHandle: DefWriter, systemTreeNode: int, systemTreeDomain: int) -> None:
    writerHandle.define(27, systemTreeNode, systemTreeDomain)


def DefWriter_WriteLocationGroupProperty(
    writerHandle: DefWriter, locationGroup: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(28, locationGroup, name, _typed(type, value))


def DefWriter_WriteLocationProperty(
    writerHandle: DefWriter, location: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(29, location, name, _typed(type, value))


def DefWriter_WriteCartDimension(
    writerHandle: DefWriter, self: int, name: int, size: int, cartPeriodicity: int
) -> None:
    writerHandle.define(30, self, name, size, cartPeriodicity)


def DefWriter_WriteCartTopology(
    writerHandle: DefWriter, self: int, name: int, communicator: int, cartDimensions: Sequence[int]
) -> None:
    writerHandle.define(31, self, name, communicator, cartDimensions)


def DefWriter_WriteCartCoordinate(
    writerHandle: DefWriter, cartTopology: int, rank: int, coordinates: Sequence[int]
) -> None:
    writerHandle.define(32, cartTopology, rank, coordinates)


def DefWriter_WriteSourceCodeLocation(writerHandle: DefWriter, self: int, file: int, lineNumber: int) -> None:
    writerHandle.define(33, self, file, lineNumber)


def DefWriter_WriteCallingContext(
    writerHandle: DefWriter, self: int, region: int, sourceCodeLocation: int, parent: int
) -> None:
    writerHandle.define(34, self, region, sourceCodeLocation, parent)


def DefWriter_WriteCallingContextProperty(
    writerHandle: DefWriter, callingContext: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(35, callingContext, name, _typed(type, value))


def DefWriter_WriteInterruptGenerator(
    writerHandle: DefWriter, self: int, name: int, interruptGeneratorMode: int, base: int, exponent: int, period: int
) -> None:
    writerHandle.define(36, self, name, interruptGeneratorMode, base, exponent, period)


def DefWriter_WriteIoFileProperty(
    writerHandle: DefWriter, ioFile: int, name: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(37, ioFile, name, _typed(type, value))


def DefWriter_WriteIoRegularFile(writerHandle: DefWriter, self: int, name: int, scope: int) -> None:
    writerHandle.define(38, self, name, scope)


def DefWriter_WriteIoDirectory(writerHandle: DefWriter, self: int, name: int, scope: int) -> None:
    writerHandle.define(39, self, name, scope)


def DefWriter_WriteIoHandle(
    writerHandle: DefWriter,
    self: int,
    name: int,
    file: int,
    ioParadigm: int,
    ioHandleFlags: int,
    comm: int,
    parent: int,
) -> None:
    writerHandle.define(40, self, name, file, ioParadigm, ioHandleFlags, comm, parent)


def DefWriter_WriteIoPreCreatedHandleState(writerHandle: DefWriter, ioHandle: int, mode: int, statusFlags: int) -> None:
    writerHandle.define(41, ioHandle, mode, statusFlags)


def DefWriter_WriteCallpathParameter(
    writerHandle: DefWriter, callpath: int, parameter: int, type: int, value: AttributeValue
) -> None:
    writerHandle.define(42, callpath, parameter, _typed(type, value))


def DefWriter_WriteInterComm(
    writerHandle: DefWriter, self: int, name: int, groupA: int, groupB: int, commonCommunicator: int, flags: int
) -> None:
    writerHandle.define(43, self, name, groupA, groupB, commonCommunicator, flags)


def AttributeList_AddUint8(attributeList: AttributeList, attribute: int, uint8Value: int) -> None:
    attributeList.add(attribute, 1, uint8Value)


def AttributeList_GetUint8(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 1))


def AttributeList_AddUint16(attributeList: AttributeList, attribute: int, uint16Value: int) -> None:
    attributeList.add(attribute, 2, uint16Value)


def AttributeList_GetUint16(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 2))


def AttributeList_AddUint32(attributeList: AttributeList, attribute: int, uint32Value: int) -> None:
    attributeList.add(attribute, 3, uint32Value)


def AttributeList_GetUint32(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 3))


def AttributeList_AddUint64(attributeList: AttributeList, attribute: int, uint64Value: int) -> None:
    attributeList.add(attribute, 4, uint64Value)


def AttributeList_GetUint64(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 4))


def AttributeList_AddInt8(attributeList: AttributeList, attribute: int, int8Value: int) -> None:
    attributeList.add(attribute, 5, int8Value)


def AttributeList_GetInt8(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 5))


def AttributeList_AddInt16(attributeList: AttributeList, attribute: int, int16Value: int) -> None:
    attributeList.add(attribute, 6, int16Value)


def AttributeList_GetInt16(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 6))


def AttributeList_AddInt32(attributeList: AttributeList, attribute: int, int32Value: int) -> None:
    attributeList.add(attribute, 7, int32Value)


def AttributeList_GetInt32(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 7))


def AttributeList_AddInt64(attributeList: AttributeList, attribute: int, int64Value: int) -> None:
    attributeList.add(attribute, 8, int64Value)


def AttributeList_GetInt64(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 8))


def AttributeList_AddFloat(attributeList: AttributeList, attribute: int, float32Value: float) -> None:
    attributeList.add(attribute, 9, float32Value)


def AttributeList_GetFloat(attributeList: AttributeList, attribute: int) -> float:
    return float(attributeList.number(attribute, 9))


def AttributeList_AddDouble(attributeList: AttributeList, attribute: int, float64Value: float) -> None:
    attributeList.add(attribute, 10, float64Value)


def AttributeList_GetDouble(attributeList: AttributeList, attribute: int) -> float:
    return float(attributeList.number(attribute, 10))


def AttributeList_AddStringRef(attributeList: AttributeList, attribute: int, stringRef: int) -> None:
    attributeList.add(attribute, 11, stringRef)


def AttributeList_GetStringRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 11))


def AttributeList_AddString(attributeList: AttributeList, attribute: int, stringRef: int) -> None:
    attributeList.add(attribute, 11, stringRef)


def AttributeList_GetString(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 11))


def AttributeList_AddAttributeRef(attributeList: AttributeList, attribute: int, attributeRef: int) -> None:
    attributeList.add(attribute, 12, attributeRef)


def AttributeList_GetAttributeRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 12))


def AttributeList_AddLocationRef(attributeList: AttributeList, attribute: int, locationRef: int) -> None:
    attributeList.add(attribute, 13, locationRef)


def AttributeList_GetLocationRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 13))


def AttributeList_AddRegionRef(attributeList: AttributeList, attribute: int, regionRef: int) -> None:
    attributeList.add(attribute, 14, regionRef)


def AttributeList_GetRegionRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 14))


def AttributeList_AddGroupRef(attributeList: AttributeList, attribute: int, groupRef: int) -> None:
    attributeList.add(attribute, 15, groupRef)


def AttributeList_GetGroupRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 15))


def AttributeList_AddMetricRef(attributeList: AttributeList, attribute: int, metricRef: int) -> None:
    attributeList.add(attribute, 16, metricRef)


def AttributeList_GetMetricRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 16))


def AttributeList_AddCommRef(attributeList: AttributeList, attribute: int, commRef: int) -> None:
    attributeList.add(attribute, 17, commRef)


def AttributeList_GetCommRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 17))


def AttributeList_AddParameterRef(attributeList: AttributeList, attribute: int, parameterRef: int) -> None:
    attributeList.add(attribute, 18, parameterRef)


def AttributeList_GetParameterRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 18))


def AttributeList_AddRmaWinRef(attributeList: AttributeList, attribute: int, rmaWinRef: int) -> None:
    attributeList.add(attribute, 19, rmaWinRef)


def AttributeList_GetRmaWinRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 19))


def AttributeList_AddSourceCodeLocationRef(
    attributeList: AttributeList, attribute: int, sourceCodeLocationRef: int
) -> None:
    attributeList.add(attribute, 20, sourceCodeLocationRef)


def AttributeList_GetSourceCodeLocationRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 20))


def AttributeList_AddCallingContextRef(attributeList: AttributeList, attribute: int, callingContextRef: int) -> None:
    attributeList.add(attribute, 21, callingContextRef)


def AttributeList_GetCallingContextRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 21))


def AttributeList_AddInterruptGeneratorRef(
    attributeList: AttributeList, attribute: int, interruptGeneratorRef: int
) -> None:
    attributeList.add(attribute, 22, interruptGeneratorRef)


def AttributeList_GetInterruptGeneratorRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 22))


def AttributeList_AddIoFileRef(attributeList: AttributeList, attribute: int, ioFileRef: int) -> None:
    attributeList.add(attribute, 23, ioFileRef)


def AttributeList_GetIoFileRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 23))


def AttributeList_AddIoHandleRef(attributeList: AttributeList, attribute: int, ioHandleRef: int) -> None:
    attributeList.add(attribute, 24, ioHandleRef)


def AttributeList_GetIoHandleRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 24))


def AttributeList_AddLocationGroupRef(attributeList: AttributeList, attribute: int, locationGroupRef: int) -> None:
    attributeList.add(attribute, 25, locationGroupRef)


def AttributeList_GetLocationGroupRef(attributeList: AttributeList, attribute: int) -> int:
    return int(attributeList.number(attribute, 25))

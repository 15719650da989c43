"""A method for each record of OTF2 3.2. scripts/otf2_python.py writes this file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping

from ._otf2_constants import UNDEFINED_32, UNDEFINED_64, Base, LocationGroupType, MetricType, Paradigm, RegionRole

Typed = float | tuple[int, float]
Attributes = Mapping[int, Typed] | None
Text = str | int


class EventRecords:
    _write: Callable[..., None]

    def buffer_flush(self, time: int, stop_tick: int, *, attributes: Attributes = None) -> None:
        self._write(10, attributes, time, stop_tick)

    def measurement_on_off(self, time: int, mode: int, *, attributes: Attributes = None) -> None:
        self._write(11, attributes, time, mode)

    def enter(self, time: int, region: int, *, attributes: Attributes = None) -> None:
        self._write(12, attributes, time, region)

    def leave(self, time: int, region: int, *, attributes: Attributes = None) -> None:
        self._write(13, attributes, time, region)

    def mpi_send(
        self, time: int, receiver: int, communicator: int, tag: int, bytes: int, *, attributes: Attributes = None
    ) -> None:
        self._write(14, attributes, time, receiver, communicator, tag, bytes)

    def mpi_isend(
        self,
        time: int,
        receiver: int,
        communicator: int,
        tag: int,
        bytes: int,
        request: int,
        *,
        attributes: Attributes = None,
    ) -> None:
        self._write(15, attributes, time, receiver, communicator, tag, bytes, request)

    def mpi_isend_complete(self, time: int, request: int, *, attributes: Attributes = None) -> None:
        self._write(16, attributes, time, request)

    def mpi_irecv_request(self, time: int, request: int, *, attributes: Attributes = None) -> None:
        self._write(17, attributes, time, request)

    def mpi_recv(
        self, time: int, sender: int, communicator: int, tag: int, bytes: int, *, attributes: Attributes = None
    ) -> None:
        self._write(18, attributes, time, sender, communicator, tag, bytes)

    def mpi_irecv(
        self,
        time: int,
        sender: int,
        communicator: int,
        tag: int,
        bytes: int,
        request: int,
        *,
        attributes: Attributes = None,
    ) -> None:
        self._write(19, attributes, time, sender, communicator, tag, bytes, request)

    def mpi_request_test(self, time: int, request: int, *, attributes: Attributes = None) -> None:
        self._write(20, attributes, time, request)

    def mpi_request_cancelled(self, time: int, request: int, *, attributes: Attributes = None) -> None:
        self._write(21, attributes, time, request)

    def mpi_collective_begin(self, time: int, *, attributes: Attributes = None) -> None:
        self._write(22, attributes, time)

    def mpi_collective_end(
        self,
        time: int,
        operation: int,
        communicator: int,
        root: int,
        bytes_sent: int,
        bytes_received: int,
        *,
        attributes: Attributes = None,
    ) -> None:
        self._write(23, attributes, time, operation, communicator, root, bytes_sent, bytes_received)

    def omp_fork(self, time: int, threads: int, *, attributes: Attributes = None) -> None:
        self._write(24, attributes, time, threads)

    def omp_join(self, time: int, *, attributes: Attributes = None) -> None:
        self._write(25, attributes, time)

    def omp_acquire_lock(self, time: int, lock: int, order: int, *, attributes: Attributes = None) -> None:
        self._write(26, attributes, time, lock, order)

    def omp_release_lock(self, time: int, lock: int, order: int, *, attributes: Attributes = None) -> None:
        self._write(27, attributes, time, lock, order)

    def omp_task_create(self, time: int, task: int, *, attributes: Attributes = None) -> None:
        self._write(28, attributes, time, task)

    def omp_task_switch(self, time: int, task: int, *, attributes: Attributes = None) -> None:
        self._write(29, attributes, time, task)

    def omp_task_complete(self, time: int, task: int, *, attributes: Attributes = None) -> None:
        self._write(30, attributes, time, task)

    def metric(self, time: int, metric: int, values: Iterable[Typed], *, attributes: Attributes = None) -> None:
        self._write(31, attributes, time, metric, values)

    def parameter_string(self, time: int, parameter: int, value: int, *, attributes: Attributes = None) -> None:
        self._write(32, attributes, time, parameter, value)

    def parameter_int64(self, time: int, parameter: int, value: int, *, attributes: Attributes = None) -> None:
        self._write(33, attributes, time, parameter, value)

    def parameter_uint64(self, time: int, parameter: int, value: int, *, attributes: Attributes = None) -> None:
        self._write(34, attributes, time, parameter, value)

    def rma_win_create(self, time: int, window: int, *, attributes: Attributes = None) -> None:
        self._write(35, attributes, time, window)

    def rma_win_destroy(self, time: int, window: int, *, attributes: Attributes = None) -> None:
        self._write(36, attributes, time, window)

    def rma_collective_begin(self, time: int, *, attributes: Attributes = None) -> None:
        self._write(37, attributes, time)

    def rma_collective_end(
        self,
        time: int,
        operation: int,
        sync_level: int,
        window: int,
        root: int,
        bytes_sent: int,
        bytes_received: int,
        *,
        attributes: Attributes = None,
    ) -> None:
        self._write(38, attributes, time, operation, sync_level, window, root, bytes_sent, bytes_received)

    def rma_group_sync(
        self, time: int, sync_level: int, window: int, group: int, *, attributes: Attributes = None
    ) -> None:
        self._write(39, attributes, time, sync_level, window, group)

    def rma_request_lock(
        self, time: int, window: int, remote: int, lock: int, lock_type: int, *, attributes: Attributes = None
    ) -> None:
        self._write(40, attributes, time, window, remote, lock, lock_type)

    def rma_acquire_lock(
        self, time: int, window: int, remote: int, lock: int, lock_type: int, *, attributes: Attributes = None
    ) -> None:
        self._write(41, attributes, time, window, remote, lock, lock_type)

    def rma_try_lock(
        self, time: int, window: int, remote: int, lock: int, lock_type: int, *, attributes: Attributes = None
    ) -> None:
        self._write(42, attributes, time, window, remote, lock, lock_type)

    def rma_release_lock(
        self, time: int, window: int, remote: int, lock: int, *, attributes: Attributes = None
    ) -> None:
        self._write(43, attributes, time, window, remote, lock)

    def rma_sync(self, time: int, window: int, remote: int, sync_type: int, *, attributes: Attributes = None) -> None:
        self._write(44, attributes, time, window, remote, sync_type)

    def rma_wait_change(self, time: int, window: int, *, attributes: Attributes = None) -> None:
        self._write(45, attributes, time, window)

    def rma_put(
        self, time: int, window: int, remote: int, bytes: int, matching: int, *, attributes: Attributes = None
    ) -> None:
        self._write(46, attributes, time, window, remote, bytes, matching)

    def rma_get(
        self, time: int, window: int, remote: int, bytes: int, matching: int, *, attributes: Attributes = None
    ) -> None:
        self._write(47, attributes, time, window, remote, bytes, matching)

    def rma_atomic(
        self,
        time: int,
        window: int,
        remote: int,
        operation: int,
        bytes_sent: int,
        bytes_received: int,
        matching: int,
        *,
        attributes: Attributes = None,
    ) -> None:
        self._write(48, attributes, time, window, remote, operation, bytes_sent, bytes_received, matching)

    def rma_op_complete_blocking(self, time: int, window: int, matching: int, *, attributes: Attributes = None) -> None:
        self._write(49, attributes, time, window, matching)

    def rma_op_complete_non_blocking(
        self, time: int, window: int, matching: int, *, attributes: Attributes = None
    ) -> None:
        self._write(50, attributes, time, window, matching)

    def rma_op_test(self, time: int, window: int, matching: int, *, attributes: Attributes = None) -> None:
        self._write(51, attributes, time, window, matching)

    def rma_op_complete_remote(self, time: int, window: int, matching: int, *, attributes: Attributes = None) -> None:
        self._write(52, attributes, time, window, matching)

    def thread_fork(self, time: int, paradigm: int, threads: int, *, attributes: Attributes = None) -> None:
        self._write(53, attributes, time, paradigm, threads)

    def thread_join(self, time: int, paradigm: int, *, attributes: Attributes = None) -> None:
        self._write(54, attributes, time, paradigm)

    def thread_team_begin(self, time: int, team: int, *, attributes: Attributes = None) -> None:
        self._write(55, attributes, time, team)

    def thread_team_end(self, time: int, team: int, *, attributes: Attributes = None) -> None:
        self._write(56, attributes, time, team)

    def thread_acquire_lock(
        self, time: int, paradigm: int, lock: int, order: int, *, attributes: Attributes = None
    ) -> None:
        self._write(57, attributes, time, paradigm, lock, order)

    def thread_release_lock(
        self, time: int, paradigm: int, lock: int, order: int, *, attributes: Attributes = None
    ) -> None:
        self._write(58, attributes, time, paradigm, lock, order)

    def thread_task_create(
        self, time: int, team: int, creator: int, generation: int, *, attributes: Attributes = None
    ) -> None:
        self._write(59, attributes, time, team, creator, generation)

    def thread_task_switch(
        self, time: int, team: int, creator: int, generation: int, *, attributes: Attributes = None
    ) -> None:
        self._write(60, attributes, time, team, creator, generation)

    def thread_task_complete(
        self, time: int, team: int, creator: int, generation: int, *, attributes: Attributes = None
    ) -> None:
        self._write(61, attributes, time, team, creator, generation)

    def thread_create(self, time: int, contingent: int, sequence: int, *, attributes: Attributes = None) -> None:
        self._write(62, attributes, time, contingent, sequence)

    def thread_begin(self, time: int, contingent: int, sequence: int, *, attributes: Attributes = None) -> None:
        self._write(63, attributes, time, contingent, sequence)

    def thread_wait(self, time: int, contingent: int, sequence: int, *, attributes: Attributes = None) -> None:
        self._write(64, attributes, time, contingent, sequence)

    def thread_end(self, time: int, contingent: int, sequence: int, *, attributes: Attributes = None) -> None:
        self._write(65, attributes, time, contingent, sequence)

    def calling_context_enter(
        self, time: int, context: int, unwind_distance: int, *, attributes: Attributes = None
    ) -> None:
        self._write(66, attributes, time, context, unwind_distance)

    def calling_context_leave(self, time: int, context: int, *, attributes: Attributes = None) -> None:
        self._write(67, attributes, time, context)

    def calling_context_sample(
        self, time: int, context: int, unwind_distance: int, generator: int, *, attributes: Attributes = None
    ) -> None:
        self._write(68, attributes, time, context, unwind_distance, generator)

    def io_create_handle(
        self,
        time: int,
        handle: int,
        mode: int,
        creation_flags: int,
        status_flags: int,
        *,
        attributes: Attributes = None,
    ) -> None:
        self._write(69, attributes, time, handle, mode, creation_flags, status_flags)

    def io_destroy_handle(self, time: int, handle: int, *, attributes: Attributes = None) -> None:
        self._write(70, attributes, time, handle)

    def io_duplicate_handle(
        self, time: int, old_handle: int, new_handle: int, status_flags: int, *, attributes: Attributes = None
    ) -> None:
        self._write(71, attributes, time, old_handle, new_handle, status_flags)

    def io_seek(
        self, time: int, handle: int, offset_requested: int, whence: int, offset: int, *, attributes: Attributes = None
    ) -> None:
        self._write(72, attributes, time, handle, offset_requested, whence, offset)

    def io_change_flags(self, time: int, handle: int, status_flags: int, *, attributes: Attributes = None) -> None:
        self._write(73, attributes, time, handle, status_flags)

    def io_delete_file(self, time: int, io_paradigm: int, file: int, *, attributes: Attributes = None) -> None:
        self._write(74, attributes, time, io_paradigm, file)

    def io_operation_begin(
        self, time: int, handle: int, mode: int, flags: int, bytes: int, matching: int, *, attributes: Attributes = None
    ) -> None:
        self._write(75, attributes, time, handle, mode, flags, bytes, matching)

    def io_operation_test(self, time: int, handle: int, matching: int, *, attributes: Attributes = None) -> None:
        self._write(76, attributes, time, handle, matching)

    def io_operation_issued(self, time: int, handle: int, matching: int, *, attributes: Attributes = None) -> None:
        self._write(77, attributes, time, handle, matching)

    def io_operation_complete(
        self, time: int, handle: int, bytes: int, matching: int, *, attributes: Attributes = None
    ) -> None:
        self._write(78, attributes, time, handle, bytes, matching)

    def io_operation_cancelled(self, time: int, handle: int, matching: int, *, attributes: Attributes = None) -> None:
        self._write(79, attributes, time, handle, matching)

    def io_acquire_lock(self, time: int, handle: int, lock_type: int, *, attributes: Attributes = None) -> None:
        self._write(80, attributes, time, handle, lock_type)

    def io_release_lock(self, time: int, handle: int, lock_type: int, *, attributes: Attributes = None) -> None:
        self._write(81, attributes, time, handle, lock_type)

    def io_try_lock(self, time: int, handle: int, lock_type: int, *, attributes: Attributes = None) -> None:
        self._write(82, attributes, time, handle, lock_type)

    def program_begin(
        self, time: int, program: int, arguments: Iterable[int], *, attributes: Attributes = None
    ) -> None:
        self._write(83, attributes, time, program, arguments)

    def program_end(self, time: int, exit_status: int, *, attributes: Attributes = None) -> None:
        self._write(84, attributes, time, exit_status)

    def non_blocking_collective_request(self, time: int, request: int, *, attributes: Attributes = None) -> None:
        self._write(85, attributes, time, request)

    def non_blocking_collective_complete(
        self,
        time: int,
        operation: int,
        communicator: int,
        root: int,
        bytes_sent: int,
        bytes_received: int,
        request: int,
        *,
        attributes: Attributes = None,
    ) -> None:
        self._write(86, attributes, time, operation, communicator, root, bytes_sent, bytes_received, request)

    def comm_create(self, time: int, communicator: int, *, attributes: Attributes = None) -> None:
        self._write(87, attributes, time, communicator)

    def comm_destroy(self, time: int, communicator: int, *, attributes: Attributes = None) -> None:
        self._write(88, attributes, time, communicator)

    def mpi_probe(
        self, time: int, sender: int, communicator: int, tag: int, message: int, *, attributes: Attributes = None
    ) -> None:
        self._write(89, attributes, time, sender, communicator, tag, message)

    def mpi_mrecv(self, time: int, message: int, bytes: int, *, attributes: Attributes = None) -> None:
        self._write(90, attributes, time, message, bytes)

    def mpi_imrecv_request(self, time: int, message: int, request: int, *, attributes: Attributes = None) -> None:
        self._write(91, attributes, time, message, request)

    def mpi_imrecv(self, time: int, request: int, bytes: int, *, attributes: Attributes = None) -> None:
        self._write(92, attributes, time, request, bytes)


class DefinitionRecords(ABC):
    _write: Callable[..., None]

    @abstractmethod
    def _define(self, record: int, kind: str, id: int | None, *fields: object) -> int: ...

    @abstractmethod
    def _text(self, text: Text) -> int: ...

    @abstractmethod
    def _typed(self, value: str | Typed) -> Typed: ...

    def attribute(self, name: Text, type: int, *, id: int | None = None, description: Text = "") -> int:
        return self._define(11, "attribute", id, self._text(name), type, self._text(description))

    def system_tree_node(
        self, name: Text, *, id: int | None = None, class_: Text = "", parent: int = UNDEFINED_32
    ) -> int:
        return self._define(12, "system_tree_node", id, self._text(name), self._text(class_), parent)

    def location_group(
        self,
        name: Text,
        node: int,
        *,
        id: int | None = None,
        type: int = LocationGroupType.PROCESS,
        creator: int = UNDEFINED_32,
    ) -> int:
        return self._define(13, "location_group", id, self._text(name), type, node, creator)

    def region(
        self,
        name: Text,
        *,
        id: int | None = None,
        description: Text = "",
        file: Text = "",
        first_line: int = 0,
        last_line: int = 0,
        canonical_name: Text | None = None,
        role: int = RegionRole.FUNCTION,
        paradigm: int = Paradigm.USER,
        flags: int = 0,
    ) -> int:
        return self._define(
            15,
            "region",
            id,
            self._text(name),
            self._text(description),
            self._text(file),
            first_line,
            last_line,
            self._text(name if canonical_name is None else canonical_name),
            role,
            paradigm,
            flags,
        )

    def callsite(self, file: Text, line: int, entered: int, left: int, *, id: int | None = None) -> int:
        return self._define(16, "callsite", id, self._text(file), line, entered, left)

    def callpath(self, region: int, *, id: int | None = None, parent: int = UNDEFINED_32) -> int:
        return self._define(17, "callpath", id, parent, region)

    def group(
        self,
        name: Text,
        members: Iterable[int],
        type: int,
        *,
        id: int | None = None,
        paradigm: int = Paradigm.UNKNOWN,
        flags: int = 0,
    ) -> int:
        return self._define(18, "group", id, self._text(name), members, type, paradigm, flags)

    def metric_member(
        self,
        name: Text,
        mode: int,
        value_type: int,
        *,
        id: int | None = None,
        description: Text = "",
        type: int = MetricType.OTHER,
        base: int = Base.DECIMAL,
        exponent: int = 0,
        unit: Text = "",
    ) -> int:
        return self._define(
            19,
            "metric_member",
            id,
            self._text(name),
            self._text(description),
            type,
            mode,
            value_type,
            base,
            exponent,
            self._text(unit),
        )

    def metric_class(
        self, members: Iterable[int], occurrence: int, *, id: int | None = None, recorder_kind: int = 0
    ) -> int:
        return self._define(20, "metric_class", id, members, occurrence, recorder_kind)

    def metric_instance(self, class_: int, recorder: int, scope_type: int, scope: int, *, id: int | None = None) -> int:
        return self._define(21, "metric_class", id, class_, recorder, scope_type, scope)

    def comm(self, name: Text, group: int, *, id: int | None = None, parent: int = UNDEFINED_32, flags: int = 0) -> int:
        return self._define(22, "comm", id, self._text(name), group, parent, flags)

    def parameter(self, name: Text, type: int, *, id: int | None = None) -> int:
        return self._define(23, "parameter", id, self._text(name), type)

    def rma_win(self, name: Text, communicator: int, *, id: int | None = None, flags: int = 0) -> int:
        return self._define(24, "rma_win", id, self._text(name), communicator, flags)

    def metric_class_recorder(self, metric: int, recorder: int) -> None:
        self._write(25, None, 0, metric, recorder)

    def system_tree_node_property(self, node: int, name: Text, value: str | Typed) -> None:
        self._write(26, None, 0, node, self._text(name), self._typed(value))

    def system_tree_node_domain(self, node: int, domain: int) -> None:
        self._write(27, None, 0, node, domain)

    def location_group_property(self, group: int, name: Text, value: str | Typed) -> None:
        self._write(28, None, 0, group, self._text(name), self._typed(value))

    def location_property(self, location: int, name: Text, value: str | Typed) -> None:
        self._write(29, None, 0, location, self._text(name), self._typed(value))

    def cart_dimension(self, name: Text, size: int, periodic: int, *, id: int | None = None) -> int:
        return self._define(30, "cart_dimension", id, self._text(name), size, periodic)

    def cart_topology(self, name: Text, communicator: int, dimensions: Iterable[int], *, id: int | None = None) -> int:
        return self._define(31, "cart_topology", id, self._text(name), communicator, dimensions)

    def cart_coordinate(self, topology: int, rank: int, coordinates: Iterable[int]) -> None:
        self._write(32, None, 0, topology, rank, coordinates)

    def source_code_location(self, file: Text, line: int, *, id: int | None = None) -> int:
        return self._define(33, "source_code_location", id, self._text(file), line)

    def calling_context(
        self, region: int, *, id: int | None = None, place: int = UNDEFINED_32, parent: int = UNDEFINED_32
    ) -> int:
        return self._define(34, "calling_context", id, region, place, parent)

    def calling_context_property(self, context: int, name: Text, value: str | Typed) -> None:
        self._write(35, None, 0, context, self._text(name), self._typed(value))

    def interrupt_generator(
        self, name: Text, mode: int, period: int, *, id: int | None = None, base: int = Base.DECIMAL, exponent: int = 0
    ) -> int:
        return self._define(36, "interrupt_generator", id, self._text(name), mode, base, exponent, period)

    def io_file_property(self, file: int, name: Text, value: str | Typed) -> None:
        self._write(37, None, 0, file, self._text(name), self._typed(value))

    def io_regular_file(self, name: Text, scope: int, *, id: int | None = None) -> int:
        return self._define(38, "io_regular_file", id, self._text(name), scope)

    def io_directory(self, name: Text, scope: int, *, id: int | None = None) -> int:
        return self._define(39, "io_regular_file", id, self._text(name), scope)

    def io_handle(
        self,
        name: Text,
        file: int,
        io_paradigm: int,
        *,
        id: int | None = None,
        flags: int = 0,
        communicator: int = UNDEFINED_32,
        parent: int = UNDEFINED_32,
    ) -> int:
        return self._define(40, "io_handle", id, self._text(name), file, io_paradigm, flags, communicator, parent)

    def io_pre_created_handle_state(self, handle: int, mode: int, status_flags: int) -> None:
        self._write(41, None, 0, handle, mode, status_flags)

    def callpath_parameter(self, callpath: int, parameter: int, value: str | Typed) -> None:
        self._write(42, None, 0, callpath, parameter, self._typed(value))

    def inter_comm(
        self,
        name: Text,
        group_a: int,
        group_b: int,
        *,
        id: int | None = None,
        common: int = UNDEFINED_32,
        flags: int = 0,
    ) -> int:
        return self._define(43, "comm", id, self._text(name), group_a, group_b, common, flags)


class GlobalDefinitionRecords(DefinitionRecords):
    def clock_properties(self, resolution: int, length: int, *, offset: int = 0, unix_ns: int = UNDEFINED_64) -> None:
        self._write(5, None, 0, resolution, offset, length, unix_ns)

    def paradigm(self, paradigm: int, name: Text, class_: int) -> None:
        self._write(6, None, 0, paradigm, self._text(name), class_)

    def paradigm_property(self, paradigm: int, property: int, value: str | Typed) -> None:
        self._write(7, None, 0, paradigm, property, self._typed(value))

    def io_paradigm(
        self,
        identification: Text,
        name: Text,
        class_: int,
        properties: Mapping[int, str | Typed],
        *,
        id: int | None = None,
        flags: int = 0,
    ) -> int:
        return self._define(
            8,
            "io_paradigm",
            id,
            self._text(identification),
            self._text(name),
            class_,
            flags,
            {key: self._typed(value) for key, value in properties.items()},
        )

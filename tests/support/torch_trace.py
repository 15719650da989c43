"""Plays a PyTorch process, and writes the trace that its profiler would. Times are in microseconds."""

import json
from contextlib import ExitStack, contextmanager

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
MAIN, NCCL = 7, 24


class Process:
    """`clock` is what its host's clock reads at the time 0 of the job."""

    def __init__(self, rank=None, size=1, clock=10**9):
        self.rank, self.size, self.clock = rank, size, clock
        self.pid, self.device = 4000 + (rank or 0), (rank or 0) % 8
        self.now, self.launches, self.busy_until, self.events = 0, 0, {MAIN: 0}, []

    def add(self, name, category, pid, tid, start, duration, **args):
        event = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid}
        self.events.append({**event, "ts": self.clock + start, "dur": duration, "args": args})
        return self.events[-1]

    @contextmanager
    def within(self, name, category="cpu_op", **args):
        start = self.now
        event = self.add(name, category, self.pid, self.pid, start, 0, **args)
        self.now += 1
        yield
        self.now += 1
        event["dur"] = self.now - start

    def step(self, number):
        return self.within(f"ProfilerStep#{number}", "user_annotation")

    def work(self, name, duration, category="cpu_op"):
        with self.within(name, category):
            self.now += duration - 2

    def launch(self, name, duration, stream=MAIN, after=0, category="kernel", call="cudaLaunchKernel", **args):
        self.launches += 1
        flow = {"cat": "ac2g", "name": "ac2g", "id": self.launches}
        self.events.append({"ph": "s", "pid": self.pid, "tid": self.pid, "ts": self.clock + self.now, **flow})
        with self.within(call, "cuda_runtime", correlation=self.launches):
            self.now += 2
        start = max(self.now, self.busy_until.get(stream, 0), after)
        self.busy_until[stream] = start + duration
        self.events.append({"ph": "f", "bp": "e", "pid": self.device, "tid": stream, "ts": self.clock + start, **flow})
        args = {"device": self.device, "stream": stream, "correlation": self.launches, **args}
        return self.add(name, category, self.device, stream, start, duration, **args)

    def operator(self, name, kernel, duration, on_host=10, after=0):
        with self.within(name):
            self.now += on_host
            self.launch(kernel, duration, after=after)

    def synchronize(self, call="cudaDeviceSynchronize"):
        with self.within(call, "cuda_runtime"):
            self.now = max(self.now, *self.busy_until.values())

    def text(self):
        head = {"schemaVersion": 1, "deviceProperties": [{"id": self.device, "name": "NVIDIA H100"}]}
        if self.rank is not None:
            head["distributedInfo"] = {"backend": "nccl", "rank": self.rank, "world_size": self.size}
        return json.dumps({**head, "traceEvents": self.events, "baseTimeNanoseconds": 17 * 10**17})

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text())
        return path


def all_reduce(processes, duration, group="0", kernel=ALL_REDUCE, annotation="nccl:all_reduce"):
    """Each joins after its compute so far, and all end `duration` after the last has joined. Returns that time."""
    joined = []
    for process in processes:
        with process.within("record_param_comms"), process.within(annotation, "user_annotation"):
            about = {"Process Group Name": group}
            joined.append(process.launch(kernel, 0, NCCL, process.busy_until[MAIN], **about))
    end = max(process.busy_until[NCCL] for process in processes) + duration
    for process, event in zip(processes, joined, strict=True):
        event["dur"], process.busy_until[NCCL] = end - process.busy_until[NCCL], end
    return end


def training(steps=4, loading=40, layers=8, each=3000, softmax=1000):
    process = Process()
    for step in range(steps):
        with process.step(step):
            process.work(LOADER, loading, "user_annotation")
            for _ in range(layers):
                with process.within("aten::linear"):
                    process.operator("aten::addmm", "sm90_gemm_bf16", each, on_host=20)
            process.operator("aten::_softmax", "softmax_warp_forward", softmax)
            process.synchronize()
    return process


def job(size, before, reduce=2000, beside=0, steps=4, **collective):
    """In each step, `before(process, step)` is followed by an all-reduce and an update. No two clocks agree."""
    processes = [Process(rank, size, 10**9 + rank * 777_777) for rank in range(size)]
    for step in range(steps):
        with ExitStack() as stack:
            for process in processes:
                stack.enter_context(process.step(step))
                before(process, step)
            end = all_reduce(processes, reduce, **collective)
            for process in processes:
                if beside:
                    process.operator("aten::mm", "sm90_gemm_bf16", beside)
                process.operator("aten::add_", "elementwise_kernel", 1000, after=end)
                process.synchronize()
    return processes


def write_job(processes, folder, cycle=0):
    for process in processes:
        process.write(folder / f"node_{9000 - process.rank}.{cycle}.pt.trace.json")
    return folder

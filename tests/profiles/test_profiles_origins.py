"""A profile of bytes or of waiting speaks of those, and leads with the function that the user can change."""

import json

import pytest
from support.pprof_file import HEAP, LOCKS, Profile
from support.tool import run, table

MIB = 2**20


def heap(stacks, **options):
    profile = Profile(HEAP, **options)
    for stack, size in stacks.items():
        profile.add(stack, 1, 3 * size, 1, size)
    return profile


def said(*arguments):
    return " ".join(run(*arguments).stdout.split())


def test_a_heap_profile_leads_with_the_caller(tmp_path):
    stacks = {"main.main;main.load;bytes.(*Buffer).Write;bytes.growSlice": 30 * MIB, "main.main;main.index": 10 * MIB}
    path = heap(stacks).write(tmp_path / "heap")
    assert "40.0 MiB in use" in said(path)
    assert "`main.load` allocated 30.0 MiB (75.0%) of the memory in use, through `bytes.(*Buffer).Write`." in said(path)
    allocated = said(path, "--event", "alloc_space")
    assert "120 MiB allocated (alloc_space)" in allocated and "`main.load` allocated 90.0 MiB (75.0%)," in allocated
    assert "With only" not in said(path)
    assert "self total self cost file" in said(path, "--by", "file")


@pytest.mark.parametrize(
    ("leaf", "sentence"),
    [
        ("sync.(*Mutex).Unlock", "Others waited 3.00 s (100.0%) for locks that `main.update` held."),
        ("runtime.chanrecv1", "`main.update` waited 3.00 s (100.0%), in `runtime.chanrecv1`."),
    ],
)
def test_a_lock_profile_tells_who_waited_from_who_made_others_wait(tmp_path, leaf, sentence):
    path = Profile(LOCKS).add(f"main.main;main.update;{leaf}", 5, 3 * 10**9).write(tmp_path / "a")
    assert f"3.00 s of waiting (delay) {sentence}" in said(path)


@pytest.mark.parametrize(
    ("stack", "origin", "is_own"),
    [
        ("main.main;sort.Slice;main.main.func1;fmt.Sprint", "main.main.func1", True),
        ("main.main;shop/cart.Add|shop/cart/add.go;encoding/json.Marshal", "shop/cart.Add", True),
        ("main.main;go.acme.dev/log.New|/src/log/new.go;runtime.malg", "go.acme.dev/log.New", True),
        ("main.main;x.org/y.F|/go/pkg/mod/x.org/y@v1.0.0/f.go;strings.Repeat", "main.main", True),
        ("runtime.goexit;x.org/y.F|x.org/y@v1.0.0/f.go;strings.Repeat", "x.org/y.F", False),
        ("net/http.(*conn).serve;runtime.selectgo", "net/http.(*conn).serve", False),
        ("main.put|a.go;main.put.deferwrap1|a.go;sync.(*Mutex).Unlock", "main.put", True),
        ("", "[no stack]", False),
        ("runtime.mstart;runtime.malg", "runtime.malg", False),
        ("java.lang.Thread.run;com.acme.Cart.add;java.util.ArrayList.grow", "com.acme.Cart.add", True),
        ("java.lang.Thread.run;io.acme.Cart.add;io.netty.buffer.Unpooled.buffer", "io.acme.Cart.add", True),
        ("net.acme.shop.Cart.add;java.util.ArrayList.grow", "net.acme.shop.Cart.add", True),
        ("main.main;io.discard.ReadFrom.func1", "main.main", True),
        ("main.load|/go/pkg/mod/x.org/app@v1.0.0/main.go;strings.Repeat", "main.load", True),
        ("main;Index::add(int);std::vector<int>::push_back(int);operator new(unsigned long)", "Index::add(int)", True),
        ("load|/srv/a.py;decode|/usr/lib/python3.12/json/decoder.py", "load", True),
        ("load|/srv/a.js;parse|/srv/node_modules/yaml/x.js;concat|node:buffer", "load", True),
    ],
)
def test_whose_code_it_is(tmp_path, stack, origin, is_own):
    rows = table("origins", heap({stack: MIB}).write(tmp_path / "heap"), "--event", "inuse_space")
    assert [(row["name"], row["cost"], row["own"]) for row in rows] == [(origin, MIB, is_own)]


@pytest.mark.parametrize(("own", "lead"), [(30, "`main.get` waited"), (3, "`net/http.writeLoop` waited")])
def test_a_librarys_idle_threads_lead_only_if_the_program_hardly_waits(tmp_path, own, lead):
    profile = Profile(LOCKS).add("net/http.writeLoop;runtime.selectgo", 1, 70).add("main.get;runtime.selectgo", 1, own)
    page = said(profile.write(tmp_path / "block"))
    assert f"(delay) {lead}" in page and "in stacks without a function of the program's own" in page


def test_a_heap_that_shrank_in_places_is_a_net_change(tmp_path):
    path = heap({"main.load": 3 * MIB, "main.drop": -MIB}).write(tmp_path / "delta")
    assert "2.00 MiB of net change" in said(path) and "in use" not in said(path)


def test_a_cpu_profile_has_no_origins(tmp_path):
    assert table("origins", Profile().ticks({"main.f;sort.Slice": 5}).write(tmp_path / "cpu")) == []


def test_the_cause_of_a_larger_heap_is_the_caller_and_a_snapshot_is_no_rate(tmp_path):
    for side, size, seconds in ("old", 10, 10), ("new", 30, 30):
        for n in range(6):
            stacks = {"main.load;bytes.growSlice": size * MIB + n, "main.index;bytes.growSlice": 20 * MIB - n}
            heap(stacks, seconds=seconds).write(tmp_path / side / str(n))
    tables = json.loads(run("compare", tmp_path / "old", tmp_path / "new", "--format", "json").stdout)
    causes = [row for row in tables["causes"] if row["significant"] and row["metric"] == "inuse_space"]
    assert [(row["name"], row["difference"]) for row in causes] == [("main.load", 20 * MIB)]

"""Random loops in IREE's VM that shuffle values of every kind, against the same in Python."""

import random

import iree.runtime
from iree.compiler import ir

import tf2iree
from tf2iree.backend.driver import run_iree
from tf2iree.mlir.context import new_context

BUFFER = "!vm.buffer"
ROUNDS = 3


def define(name, type_, number):
    """A buffer stands for its length."""
    if type_ == BUFFER:
        return (
            f"{name}_n = vm.const.i64 {number}\n{name} = vm.buffer.alloc {name}_n, %one : {type_}"
        )
    return f"{name} = vm.const.{type_} {float(number) if type_ == 'f32' else number}"


def jump(label, names, types):
    return f"{label}({', '.join(names)} : {', '.join(types)})"


def random_function(seed):
    """The function's text, and the numbers that it returns."""
    rng = random.Random(seed)
    types = rng.choices(["i32", "i64", "f32", BUFFER], k=rng.randint(2, 9))
    places = range(len(types))
    first, again = ([rng.choice([j for j in places if types[j] == t]) for t in types] for _ in "ab")
    numbers = [at + 1 for at in first]
    for _ in range(ROUNDS - 1):
        numbers = [numbers[at] for at in again]
    results = ", ".join("i64" if t == BUFFER else t for t in types)
    lines = [
        f"vm.export @f{seed}\nvm.func @f{seed}() -> ({results}) {{",
        f"%one = vm.const.i32 1\n%rounds = vm.const.i32 {ROUNDS}",
        *(define(f"%a{at}", types[at], at + 1) for at in places),
        "vm.br " + jump("^loop", ["%rounds", *(f"%a{at}" for at in first)], ["i32", *types]),
        f"^loop(%left: i32, {', '.join(f'%b{at}: {types[at]}' for at in places)}):",
        "%next = vm.sub.i32 %left, %one : i32\nvm.cond_br %next,",
        jump("^loop", ["%next", *(f"%b{at}" for at in again)], ["i32", *types]) + ", ^end\n^end:",
        *(
            f"%n{at} = vm.buffer.length %b{at} : {BUFFER} -> i64"
            for at in places
            if types[at] == BUFFER
        ),
        "vm.return " + ", ".join(f"%n{at}" if types[at] == BUFFER else f"%b{at}" for at in places),
        f": {results}\n}}\n",
    ]
    return "\n".join(lines), numbers


def test_values_arrive_where_branches_send_them():
    texts, expected = zip(*map(random_function, range(300)), strict=True)
    text = f"module attributes {{vm.toplevel}} {{ vm.module @m {{ {''.join(texts)} }} }}"
    module = ir.Module.parse(text, new_context())
    tf2iree.PassManager("vm.module(iree-vm-materialize-ref-discards),vm-guard-branches").run(module)
    config = iree.runtime.Config("local-sync")
    binary = run_iree(module, ["--compile-from=vm"])
    loaded = iree.runtime.load_vm_module(
        iree.runtime.VmModule.copy_buffer(config.vm_instance, binary), config
    )
    assert [list(loaded[f"f{seed}"]()) for seed in range(len(texts))] == list(expected)

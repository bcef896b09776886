"""The wasm modules under wasmtime. `src/wasm/host.rs` says what they import."""

import contextlib
import ctypes
import hashlib
import os
import threading
from importlib import resources
from typing import Any

import wasmtime
from wasmtime import _ffi

#: In the order of `Side` in `src/wasm/host.rs`.
SIDES = ("review", "shell", "sql")
_ADDRESSES = 1 << 32

# `Func.__call__` looks a function's type up again for every call, which takes longer than a decision.
_Slots = ctypes.c_uint32 * 12
_call_unchecked = ctypes.CFUNCTYPE(*[ctypes.c_void_p] * 4, ctypes.c_size_t, ctypes.c_void_p)(
    ("wasmtime_func_call_unchecked", _ffi.dll)
)


class _Compiler:
    def __init__(self) -> None:
        self.modules: dict[str, tuple[wasmtime.Engine, wasmtime.Module]] = {}
        self.lock, self.has_threads = threading.RLock(), True

    def after_fork(self) -> None:
        # The compiler's threads are not in the child, which would wait for them for ever.
        self.lock, self.has_threads = threading.RLock(), False

    def get(self, name: str) -> tuple[wasmtime.Engine, wasmtime.Module]:
        if name not in self.modules:
            config = wasmtime.Config()
            config.parallel_compilation = self.has_threads
            config.memory_may_move = False
            # Compiling takes seconds. A home that cannot be written only costs that time.
            with contextlib.suppress(wasmtime.WasmtimeError):
                config.cache = True
            engine = wasmtime.Engine(config)
            self.modules[name] = engine, wasmtime.Module(engine, asset(f"{name}.wasm"))
        return self.modules[name]


_compiler = _Compiler()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_compiler.after_fork)


def asset(name: str) -> bytes:
    return resources.files("confirmgate").joinpath("assets", name).read_bytes()


class Function:
    """An export that takes up to three 32-bit numbers and gives one."""

    def __init__(self, store: wasmtime.Store, export: Any) -> None:
        self._kept = store, export
        self._slots, self._trap = _Slots(), ctypes.c_void_p()
        context = ctypes.cast(store._context(), ctypes.c_void_p)
        self._arguments = context, ctypes.byref(export._func), self._slots, ctypes.c_size_t(3), ctypes.byref(self._trap)

    def __call__(self, first: int = 0, second: int = 0, third: int = 0) -> int:
        slots = self._slots
        # A value takes 16 bytes.
        slots[0], slots[4], slots[8] = first, second, third
        error = _call_unchecked(*self._arguments)
        if error:
            raise wasmtime.WasmtimeError._from_ptr(ctypes.cast(error, ctypes.POINTER(_ffi.wasmtime_error_t)))
        if self._trap:
            raise wasmtime.Trap._from_ptr(ctypes.cast(self._trap, ctypes.POINTER(_ffi.wasm_trap_t)))
        result: int = slots[0]
        return result


class Instance:
    """It must not be used again after a call has raised."""

    def __init__(self, name: str) -> None:
        with _compiler.lock:
            engine, module = _compiler.get(name)
            self._store, linker = wasmtime.Store(engine), wasmtime.Linker(engine)
            host = _Host()
            for wanted in module.imports:
                assert wanted.name and isinstance(wanted.type, wasmtime.FuncType)
                linker.define_func("host", wanted.name, wanted.type, getattr(host, wanted.name))
            self._exports = linker.instantiate(self._store, module).exports(self._store)
        memory = self._exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        # The memory never moves, and only addresses that the module gives are read.
        start = ctypes.addressof(memory.data_ptr(self._store).contents)
        self.memory = host.memory = memoryview((ctypes.c_ubyte * _ADDRESSES).from_address(start)).cast("B")

    def function(self, name: str) -> Function:
        return Function(self._store, self._exports[name])


class Side:
    """A module that is loaded on demand, and made anew after a trap."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._running: tuple[memoryview, Function, Function] | None = None

    def call(self, given: bytes | memoryview) -> bytes:
        running, self._running = self._running, None
        if running is None:
            instance = Instance(self._name)
            running = instance.memory, instance.function("input"), instance.function("answer")
        memory, reserve, answer = running
        start = reserve(len(given))
        memory[start : start + len(given)] = given
        at = answer() + 4
        self._running = running
        return bytes(memory[at : at + int.from_bytes(memory[at - 4 : at], "little")])


class _Host:
    memory: memoryview

    def __init__(self) -> None:
        self._hash, self._sides = hashlib.sha256(), [Side(name) for name in SIDES]

    def random(self, at: int, length: int) -> None:
        self.memory[at : at + length] = os.urandom(length)

    def sha256(self, at: int, length: int, digest_at: int) -> None:
        self._hash.update(self.memory[at : at + length])
        if digest_at:
            self.memory[digest_at : digest_at + 32] = self._hash.digest()
            self._hash = hashlib.sha256()

    def consult(self, side: int, at: int, length: int, answer_at: int, capacity: int) -> int:
        try:
            answer = self._sides[side].call(self.memory[at : at + length])[:capacity]
        except (wasmtime.Trap, wasmtime.WasmtimeError):
            return -1
        self.memory[answer_at : answer_at + len(answer)] = answer
        return len(answer)

"""The wasm modules under wasmtime. `src/bindings/raw.rs` says what they export and import."""

import contextlib
import ctypes
import hashlib
import os
import threading
from importlib import resources

import wasmtime

_ADDRESSES = 1 << 32
#: Wasm memory never shrinks, so an instance that has grown past this is replaced once it is idle.
_LARGEST_KEPT_MEMORY = 12 << 20
#: A call with less input and output than this cannot have made the memory large.
_SMALL = 256 << 10

Trapped = (wasmtime.Trap, wasmtime.WasmtimeError)


class _Compiler:
    def __init__(self) -> None:
        self._modules: dict[str, tuple[wasmtime.Engine, wasmtime.Module]] = {}
        self._locks: dict[int, threading.RLock] = {}
        self._first_process = os.getpid()

    def lock(self) -> threading.RLock:
        """A forked child has a lock of its own, since its parent's may be held for ever."""
        return self._locks.setdefault(os.getpid(), threading.RLock())

    def get(self, name: str) -> tuple[wasmtime.Engine, wasmtime.Module]:
        if name not in self._modules:
            config = wasmtime.Config()
            # The compiler's threads are not in a forked child, which would wait for them for ever.
            config.parallel_compilation = os.getpid() == self._first_process
            config.memory_may_move = False
            # Compiling takes seconds. A home that cannot be written only costs that time.
            with contextlib.suppress(wasmtime.WasmtimeError):
                config.cache = True
            engine = wasmtime.Engine(config)
            self._modules[name] = engine, wasmtime.Module(engine, asset(f"{name}.wasm"))
        return self._modules[name]


_compiler = _Compiler()


def asset(name: str) -> bytes:
    return resources.files("confirmgate").joinpath("assets", name).read_bytes()


class Instance:
    """It must not be used again after a call has raised."""

    def __init__(self, name: str) -> None:
        with _compiler.lock():
            engine, module = _compiler.get(name)
            self._store = wasmtime.Store(engine)
            linker = wasmtime.Linker(engine)
            host = _Host()
            for wanted in module.imports:
                if wanted.module == "host" and wanted.name and isinstance(wanted.type, wasmtime.FuncType):
                    linker.define_func("host", wanted.name, wanted.type, getattr(host, wanted.name))
            # The shell parser links a clock and a source of random bytes, which nothing that the core calls reaches.
            linker.define_unknown_imports_as_traps(module)
            exports = linker.instantiate(self._store, module).exports(self._store)
        memory, reserve, answer = (exports[name] for name in ("memory", "input", "answer"))
        assert isinstance(memory, wasmtime.Memory)
        assert isinstance(reserve, wasmtime.Func) and isinstance(answer, wasmtime.Func)
        self._memory = memory
        self._reserve = reserve
        self._answer = answer
        # The memory never moves, and only addresses that the module gives are read.
        start = ctypes.addressof(memory.data_ptr(self._store).contents)
        self._bytes = host.memory = memoryview((ctypes.c_ubyte * _ADDRESSES).from_address(start)).cast("B")
        self._input_at = self._capacity = 0
        self.is_large = False

    def call(self, given: bytes | memoryview) -> bytes:
        if len(given) >= self._capacity:
            self._capacity = len(given) + 8192
            self._input_at = self._reserve(self._store, self._capacity) % _ADDRESSES
        self._bytes[self._input_at : self._input_at + len(given)] = given
        at, length = divmod(self._answer(self._store, len(given)) % _ADDRESSES**2, _ADDRESSES)
        if len(given) + length > _SMALL:
            self.is_large = self._memory.data_len(self._store) > _LARGEST_KEPT_MEMORY
        return self._bytes[at : at + length].tobytes()


class Sides:
    """The modules that are loaded on demand. Each is made anew after a trap."""

    def __init__(self) -> None:
        self._instances: dict[str, Instance] = {}

    def call(self, name: str, given: bytes | memoryview) -> bytes:
        instance = self._instances.pop(name, None) or Instance(name)
        answer = instance.call(given)
        if not instance.is_large:
            self._instances[name] = instance
        return answer


class _Host:
    memory: memoryview

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self._sides = Sides()
        self._answer = b""

    def random(self, at: int, length: int) -> None:
        self.memory[at : at + length] = os.urandom(length)

    def sha256(self, at: int, length: int, digest_at: int) -> None:
        self._hash.update(self.memory[at : at + length])
        if digest_at:
            self.memory[digest_at : digest_at + 32] = self._hash.digest()
            self._hash = hashlib.sha256()

    def consult(self, name_at: int, name_length: int, at: int, length: int) -> int:
        try:
            name = str(self.memory[name_at : name_at + name_length], "ascii")
            self._answer = self._sides.call(name, self.memory[at : at + length])
        except Trapped:
            return -1
        return len(self._answer)

    def read_answer(self, at: int) -> None:
        self.memory[at : at + len(self._answer)] = self._answer

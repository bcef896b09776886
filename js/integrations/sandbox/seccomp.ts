// A seccomp filter that refuses Unix sockets. A read-only mount does not stop a connection to one, and
// whatever listens there can act outside the sandbox.

/** The kernel's name for the architecture, and its numbers for `socket` and `socketpair`. */
const ARCHITECTURES: Record<string, [number, number, number] | undefined> = {
  x64: [0xc000_003e, 41, 53],
  arm64: [0xc000_00b7, 198, 199],
};

const LOAD = 0x20;
const AND = 0x54;
const IF_EQUAL = 0x15;
const IF_AT_LEAST = 0x35;
const RETURN = 0x06;

const NUMBER = 0;
const ARCHITECTURE = 4;
const FIRST_ARGUMENT = 16;
const SECOND_ARGUMENT = 24;

const ALLOW = 0x7fff_0000;
const REFUSE = 0x0005_0001;

const AF_UNIX = 1;
const AF_VSOCK = 40;
const SOCK_STREAM = 1;
const SOCK_SEQPACKET = 5;
const IO_URING_SETUP = 425;
const X32_CALLS = 0x4000_0000;

type Target = "allow" | "refuse" | "pair" | "next";

/** Classic BPF, or `undefined` on an architecture whose call numbers we lack. */
export function socketFilter(): Uint8Array | undefined {
  const numbers = ARCHITECTURES[process.arch];
  if (!numbers) return undefined;
  const [architecture, socket, socketPair] = numbers;
  const program: [code: number, value: number, yes?: Target, no?: Target][] = [
    [LOAD, ARCHITECTURE],
    [IF_EQUAL, architecture, "next", "refuse"],
    [LOAD, NUMBER],
    [IF_AT_LEAST, X32_CALLS, "refuse"],
    // io_uring can open a socket without the call.
    [IF_EQUAL, IO_URING_SETUP, "refuse"],
    [IF_EQUAL, socketPair, "pair"],
    [IF_EQUAL, socket, "next", "allow"],
    [LOAD, FIRST_ARGUMENT],
    [IF_EQUAL, AF_UNIX, "refuse"],
    [IF_EQUAL, AF_VSOCK, "refuse", "allow"],
    // Programs use connected pairs as pipes. One of a datagram pair could send to any path.
    [LOAD, SECOND_ARGUMENT],
    [AND, 0xf],
    [IF_EQUAL, SOCK_STREAM, "allow"],
    [IF_EQUAL, SOCK_SEQPACKET, "allow", "refuse"],
    [RETURN, ALLOW],
    [RETURN, REFUSE],
  ];
  const places = { pair: program.length - 6, allow: program.length - 2, refuse: program.length - 1 };
  const bytes = Buffer.alloc(8 * program.length);
  for (const [index, [code, value, ...targets]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * index);
    for (const [side, target = "next"] of targets.entries())
      bytes[8 * index + 2 + side] = target === "next" ? 0 : places[target] - index - 1;
    bytes.writeUInt32LE(value, 8 * index + 4);
  }
  return bytes;
}

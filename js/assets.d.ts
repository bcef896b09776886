// What the build puts in.

declare module "*.css" {
  const text: string;
  export default text;
}

/** `js/ui/inbox/page/app.ts`, bundled. */
declare const INBOX_SCRIPT: string;

declare module "*.wasm" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "*.base64.js" {
  const text: string;
  export default text;
}

declare module "*.sql" {
  const text: string;
  export default text;
}

declare module "*.glue.js" {
  /** Makes an instance of `core.wasm`. */
  export default function instantiate(module: WebAssembly.Module): {
    memory: WebAssembly.Memory;
    Core: new (config: unknown, host: unknown) => unknown;
  };
}

// What the build puts in.

declare module "*.css" {
  const text: string;
  export default text;
}

/** `js/review/page/app.ts`, bundled. */
declare const INBOX_SCRIPT: string;

// The rules that hold from the moment the extension is loaded, whether or not its worker runs.

export type Rule = chrome.declarativeNetRequest.Rule;
export type Condition = chrome.declarativeNetRequest.RuleCondition;

export enum Priority {
  Block = 1,
  Capture,
  Exempt,
  Permit,
  /** An allow rule switches off every change of headers at or below its own priority. */
  Headers,
}

export const FRAMES = ["main_frame", "sub_frame"] as const;
export const SOCKETS = ["websocket", "webtransport"] as const;
/** Without a list of types, a rule would leave out `main_frame`. */
export const EVERY_TYPE: Condition = {
  resourceTypes: [
    ...FRAMES,
    ...SOCKETS,
    "stylesheet",
    "script",
    "image",
    "font",
    "object",
    "xmlhttprequest",
    "ping",
    "csp_report",
    "media",
    "webbundle",
    "other",
  ],
};
export const NOT_A_READ: Condition = { excludedRequestMethods: ["get", "head", "options"] };

/** Servers read `-`, `_` and `.` in a header's name alike. */
function spellings([first = "", ...rest]: string[]): string[] {
  return rest.length === 0
    ? [first]
    : spellings(rest).flatMap((tail) => [..."-_."].map((joint) => first + joint + tail));
}

export const OVERRIDE_HEADERS = [
  "x-http-method-override",
  "x-http-method",
  "x-method-override",
  "http-method-override",
  "method-override",
  "http-method",
].flatMap((name) => spellings(name.split("-")));

/** Queries that may override the method. The core decides whether one does. */
export const OVERRIDE_QUERIES = [
  "[?&;]([+._-]|%20)+method[^a-z0-9=&]*=",
  "[?&;](x.?)?(http.?method(.?override)?|method.?override)=",
  "[?&;]method=(\\+|%20)*(post|put|patch|delete|%[4-7])",
  // A name in which a letter or `_` is percent-encoded, as nothing but a disguise needs.
  "[?&;][\\w%+.-]*%(5f|2[de]|[46][1-9a-f]|[57][0-9a])[\\w%+.-]*=",
];

export const numbered = (rules: Omit<Rule, "id">[], first: number): Rule[] =>
  rules.map((rule, index) => ({ ...rule, id: first + index }));

export const block = (condition: Condition): Omit<Rule, "id"> => ({
  priority: Priority.Block,
  action: { type: "block" },
  condition: { ...EVERY_TYPE, ...condition },
});

export const STATIC_RULES = numbered(
  [
    block(NOT_A_READ),
    block({ resourceTypes: [...SOCKETS] }),
    ...OVERRIDE_QUERIES.map((regexFilter) => block({ regexFilter })),
    {
      priority: Priority.Block,
      action: {
        type: "modifyHeaders",
        requestHeaders: OVERRIDE_HEADERS.map((header) => ({ header, operation: "remove" })),
      },
      condition: { resourceTypes: ["xmlhttprequest", "other"] },
    },
  ],
  1,
);

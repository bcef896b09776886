// Resumes a turn in a process of its own, and prints what ran.

import { json } from "node:stream/consumers";
import { createGate } from "confirmgate";
import { openHome } from "confirmgate/home";
import { newScript } from "./common.mjs";
import { FRAMEWORKS } from "./index.mjs";

const { framework, turn } = await json(process.stdin);
const [gate, ran] = [await createGate(await openHome()), []];
await (await (await FRAMEWORKS[framework]())(gate, newScript(), (args) => `${ran.push(args)}`)).resume(turn);
await gate.close();
console.log(JSON.stringify(ran));

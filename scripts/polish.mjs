// Optimises a module. The shell parser links wasm-bindgen, which nothing that we call reaches, so that is taken out.

import binaryen from "binaryen";

const FEATURES = "BulkMemory BulkMemoryOpt Multivalue MutableGlobals NontrappingFPToInt ReferenceTypes SignExt SIMD128";
const DESCRIPTIONS = "__wasm_bindgen_unstable";

export function polish(bytes, isQuick) {
  const module = binaryen.readBinary(bytes);
  module.setFeatures(FEATURES.split(" ").reduce((all, name) => all | binaryen.Features[name], 0));
  const each = (count, info) => Array.from({ length: count }, (_, index) => info(index));
  for (const { name } of each(module.getNumExports(), (index) =>
    binaryen.getExportInfo(module.getExportByIndex(index)),
  ))
    if (name.startsWith("_")) module.removeExport(name);
  const functions = each(module.getNumFunctions(), (index) =>
    binaryen.getFunctionInfo(module.getFunctionByIndex(index)),
  );
  for (const { name, params, results } of functions.filter(({ module }) => module?.startsWith("__wbindgen"))) {
    module.removeFunction(name);
    module.addFunction(name, params, results, [], module.unreachable());
  }
  binaryen.setOptimizeLevel(2);
  binaryen.setShrinkLevel(1);
  if (isQuick) module.runPasses(["remove-unused-module-elements"]);
  else module.optimize();
  const polished = Buffer.from(module.emitBinary());
  // The section comes last. Before its name are the name's length, and its own id and three-byte size.
  const whole = polished.subarray(0, polished.lastIndexOf(DESCRIPTIONS) - 5);
  if (!WebAssembly.validate(whole)) throw new Error("the module is not valid without wasm-bindgen's section");
  return whole;
}

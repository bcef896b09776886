//! `confirmgate-bindgen TARGET MODULE FOLDER` writes `module_bg.wasm` and its JavaScript into the folder.
//!
//! wasm-bindgen's own command also holds a test runner and a web server, and takes minutes longer to compile.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [target, module, folder] = &arguments[..] else {
        return Err("expected a target, a module and a folder".into());
    };
    let mut bindgen = Bindgen::new();
    match target.as_str() {
        "no-modules" => bindgen.no_modules(true)?,
        _ => bindgen.web(true)?,
    };
    bindgen.input_path(module).out_name("module").typescript(false).omit_default_module_path(true);
    Ok(bindgen.remove_producers_section(true).generate(folder)?)
}

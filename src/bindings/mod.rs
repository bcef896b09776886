//! The exports of the wasm modules. They decide nothing: each turns its host's values into those of
//! [`protocol`](crate::protocol) and back.

#[cfg(all(target_arch = "wasm32", feature = "javascript-module"))]
pub mod javascript;
#[cfg(any(test, all(target_arch = "wasm32", feature = "json-module")))]
mod json;
#[cfg(all(target_arch = "wasm32", any(feature = "json-module", feature = "side-module")))]
mod raw;
pub mod side;

/// Smaller and faster than the standard allocator.
#[cfg(all(target_arch = "wasm32", any(feature = "javascript-module", feature = "json-module")))]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

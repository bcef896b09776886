//! Prints the JSON Schemas from which `npm run generate` writes the hosts' types.

use confirmgate::protocol::{Effect, Message, QueryReply};
use confirmgate::review::{RequestSummary, Review};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

fn drop_null(schema: &mut Value) {
    let is_null = |value: &Value| value.is_null() || value == "null" || value["type"] == "null";
    for key in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| !is_null(choice));
        }
    }
}

/// A key that is not wanted is left out, so editors should not offer null for it.
fn never_null(schema: &mut schemars::Schema) {
    if let Some(whole) = schema.pointer_mut("") {
        drop_null(whole);
    }
}

/// The core leaves out a field that has no value.
fn omitted_and_not_null(schema: &mut schemars::Schema) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (_, property) in properties.into_iter().flatten().filter(|(name, _)| !required.contains(&json!(name)))
    {
        drop_null(property);
    }
}

fn main() -> Result<(), serde_json::Error> {
    let plain =
        SchemaSettings::draft07().with_transform(RecursiveTransform(|schema: &mut schemars::Schema| {
            schema.remove("format");
        }));
    let strict = plain.clone().with_transform(RecursiveTransform(never_null));

    let mut review = strict.clone().for_serialize().into_generator();
    review.subschema_for::<RequestSummary>();
    let mut from_core = plain
        .clone()
        .with_transform(RecursiveTransform(omitted_and_not_null))
        .for_serialize()
        .into_generator();
    from_core.subschema_for::<QueryReply>();
    from_core.subschema_for::<Effect>();
    let mut to_core = plain.into_generator();
    to_core.subschema_for::<Message>();

    let schemas = json!({
        "policy": strict.into_generator().into_root_schema_for::<confirmgate::PolicySource>(),
        "review": review.into_root_schema_for::<Review>(),
        "fromCore": from_core.take_definitions(true),
        "toCore": to_core.take_definitions(true),
    });
    println!("{}", serde_json::to_string(&schemas)?);
    Ok(())
}

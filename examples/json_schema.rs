//! Prints the JSON Schema of a policy, or with the argument `review` that of a review.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

/// A key that is not wanted is left out, so editors should not offer null for it.
fn drop_null(schema: &mut schemars::Schema) {
    let is_null = |value: &Value| value.is_null() || value == "null" || value["type"] == "null";
    for key in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| !is_null(choice));
        }
    }
    schema.remove("format");
}

fn main() -> Result<(), serde_json::Error> {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(drop_null));
    let schema = match std::env::args().nth(1).as_deref() {
        Some("review") => {
            let mut generator = settings.for_serialize().into_generator();
            generator.subschema_for::<confirmgate::review::RequestSummary>();
            generator.into_root_schema_for::<confirmgate::review::Review>()
        }
        _ => settings.into_generator().into_root_schema_for::<confirmgate::PolicySource>(),
    };
    println!("{}", serde_json::to_string_pretty(&schema)?);
    Ok(())
}

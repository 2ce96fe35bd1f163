//! Typed access to MessagePack values, with errors that name the field.

use anyhow::{Context, Result};
use rmpv::Value;

/// Model files nest a few levels deep; a damaged one must not overflow the stack.
const MAX_DEPTH: usize = 64;

pub fn decode(mut bytes: &[u8]) -> Result<Value> {
    rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH).context("not valid MessagePack")
}

pub trait Fields {
    /// A field that is present and not nil. Its name may be stored as text or as bytes.
    fn optional(&self, name: &str) -> Option<&Value>;

    /// A field as the type that `convert` gives, such as `Value::as_str`.
    fn field<'a, T>(
        &'a self,
        name: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T> {
        self.optional(name)
            .and_then(convert)
            .with_context(|| format!("\"{name}\" is missing or of the wrong type"))
    }
}

impl Fields for Value {
    fn optional(&self, name: &str) -> Option<&Value> {
        let mut entries = self.as_map()?.iter();
        let (_, value) = entries.find(|(key, _)| key.as_slice() == Some(name.as_bytes()))?;
        (!value.is_nil()).then_some(value)
    }
}

//! Byte strings in JSON, for `#[serde(with = "as_text")]`.
//!
//! Bytes that are UTF-8 become a string. Any others become a list of numbers.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// A byte string, or a list or an option of those.
pub trait ByteStrings: Sized {
    /// Its JSON form.
    fn to_json(&self) -> Value;
    /// Reads that form back.
    fn from_json(value: &Value) -> Option<Self>;
}

impl ByteStrings for Vec<u8> {
    fn to_json(&self) -> Value {
        str::from_utf8(self).map_or_else(|_| self.clone().into(), Value::from)
    }

    fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Some(text.clone().into()),
            _ => value.as_array()?.iter().map(|byte| byte.as_u64()?.try_into().ok()).collect(),
        }
    }
}

impl<T: ByteStrings> ByteStrings for Vec<T> {
    fn to_json(&self) -> Value {
        self.iter().map(T::to_json).collect()
    }

    fn from_json(value: &Value) -> Option<Self> {
        value.as_array()?.iter().map(T::from_json).collect()
    }
}

impl<T: ByteStrings> ByteStrings for [T; 2] {
    fn to_json(&self) -> Value {
        self.iter().map(T::to_json).collect()
    }

    fn from_json(value: &Value) -> Option<Self> {
        Vec::<T>::from_json(value)?.try_into().ok()
    }
}

impl<T: ByteStrings> ByteStrings for Option<T> {
    fn to_json(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_json)
    }

    fn from_json(value: &Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::from_json(value).map(Some) }
    }
}

/// Writes a field.
pub fn serialize<S: Serializer>(bytes: &impl ByteStrings, to: S) -> Result<S::Ok, S::Error> {
    bytes.to_json().serialize(to)
}

/// Reads a field.
pub fn deserialize<'de, T: ByteStrings, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    T::from_json(&Value::deserialize(from)?).ok_or_else(|| D::Error::custom("expected text"))
}

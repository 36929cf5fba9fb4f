//! Values in the MessagePack form that providers read.
//!
//! A provider may crash on a value that does not fit its schema, so whatever does not fit is sent
//! as unknown. So is what is sensitive, since validators quote the values that they refuse.

use rmp::encode::{self, ByteBuf};
use subsoil_config::schema::Block;
use subsoil_value::{Type, Value, View};

/// Extension type 0, with one byte that is ignored.
const UNKNOWN: [u8; 3] = [0xd4, 0, 0];

pub fn encode(value: &Value, schema: &Block) -> Vec<u8> {
    let mut out = ByteBuf::new();
    write(value, schema.ty(), &mut out);
    out.into_vec()
}

/// Writing to memory cannot fail.
fn write(value: &Value, ty: &Type, out: &mut ByteBuf) {
    let length = value.children().count() as u32;
    match (value.view(), ty) {
        (View::Null, _) => _ = encode::write_nil(out),
        _ if !can_be_sent(value) => out.as_mut_vec().extend(UNKNOWN),
        (_, Type::Any | Type::Seq(_) | Type::Record(_)) => {
            let ty = value.ty();
            _ = encode::write_array_len(out, 2);
            _ = encode::write_bin(out, ty.to_json().to_string().as_bytes());
            write(value, &ty, out);
        }
        (View::Bool(truth), Type::Bool) => _ = encode::write_bool(out, truth),
        (View::String(text), Type::String) => _ = encode::write_str(out, text),
        (View::Number(number), Type::Number) => match number.to_i64() {
            Some(whole) => _ = encode::write_sint(out, whole),
            None if number.is_infinite() => _ = encode::write_f64(out, number.to_f64()),
            None => _ = encode::write_str(out, &number.to_string()),
        },
        (
            View::List(items) | View::Set(items) | View::Tuple(items),
            Type::List(element) | Type::Set(element),
        ) => {
            _ = encode::write_array_len(out, length);
            items.iter().for_each(|item| write(item, element, out));
        }
        (View::Tuple(items), Type::Tuple(types)) if items.len() == types.len() => {
            _ = encode::write_array_len(out, length);
            items.iter().zip(types.iter()).for_each(|(item, ty)| write(item, ty, out));
        }
        (View::Map(fields) | View::Object(fields), Type::Map(element)) => {
            _ = encode::write_map_len(out, length);
            for (key, item) in fields.iter() {
                _ = encode::write_str(out, key);
                write(item, element, out);
            }
        }
        (View::Map(fields) | View::Object(fields), Type::Object(object)) => {
            _ = encode::write_map_len(out, object.attributes().len() as u32);
            for attribute in object.attributes() {
                _ = encode::write_str(out, &attribute.name);
                write(fields.get(&attribute.name).unwrap_or(&Value::NULL), &attribute.ty, out);
            }
        }
        _ => out.as_mut_vec().extend(UNKNOWN),
    }
}

fn can_be_sent(value: &Value) -> bool {
    // The elements of a collection must all have one type, which an approximation may not give.
    let is_mixed = matches!(value.view(), View::List(_) | View::Set(_) | View::Map(_))
        && value.children().zip(value.children().skip(1)).any(|(a, b)| a.ty() != b.ty());
    value.is_known() && value.marks().is_empty() && !is_mixed
}

#[cfg(test)]
mod tests {
    use subsoil_config::schema::Attribute;
    use subsoil_value::{Marks, Number};

    use super::*;

    /// The encoding of `value` as the one attribute of a block.
    fn encoded(value: Value, ty: Type) -> Vec<u8> {
        let schema = Block::new(vec![Attribute::new("a", ty)], Vec::new(), None);
        encode(&Value::object([("a", value)]), &schema).strip_prefix(b"\x81\xa1a").unwrap().to_vec()
    }

    #[test]
    fn numbers_keep_their_digits() {
        assert_eq!(encoded(Value::from(-1_i64), Type::Number), b"\xff");
        assert_eq!(encoded(Number::parse("0.1").unwrap().into(), Type::Number), b"\xa30.1");
    }

    #[test]
    fn a_dynamic_value_carries_its_type_unless_it_is_null_or_unknown() {
        let value = Value::tuple([true.into(), Value::any(), Value::NULL]);
        let expected =
            b"\x92\xc4\x26[\"tuple\",[\"bool\",\"dynamic\",\"dynamic\"]]\x93\xc3\xd4\0\0\xc0";
        assert_eq!(encoded(value, Type::Any), expected);
    }

    #[test]
    fn missing_attributes_are_null() {
        let ty = Type::object([("b", Type::Bool)]);
        assert_eq!(encoded(Value::object([("c", Value::NULL)]), ty), b"\x81\xa1b\xc0");
    }

    #[test]
    fn secrets_and_misfits_are_unknown() {
        let secret = Value::from("hunter2").with_marks(Marks::SENSITIVE);
        assert_eq!(encoded(secret, Type::String), UNKNOWN);
        assert_eq!(encoded(Value::from("text"), Type::list(Type::String)), UNKNOWN);
    }
}

//! Seeded property tests of conversion, unification and the soundness of unknown values.

mod generate;
mod oracle;
mod soundness;

use fastrand::Rng;
use subsoil_value::{Marks, Number, Type, Value, convert, equals, unify};

use crate::generate::{constraint, value};

fn rngs() -> impl Iterator<Item = Rng> {
    (0..5000).map(Rng::with_seed)
}

#[test]
fn conversion_gives_the_type_asked_for_and_is_idempotent() {
    for mut rng in rngs() {
        let (value, ty) = (value(&mut rng, 2), constraint(&mut rng, 2));
        let Ok(converted) = convert(&value, &ty) else { continue };
        assert!(ty.has_any() || converted.ty() == ty.without_optionals(), "{value:?} to {ty}");
        assert_eq!(convert(&converted, &ty).as_ref(), Ok(&converted), "{value:?} to {ty}");
    }
}

#[test]
fn a_value_converts_to_its_own_type_unchanged() {
    for mut rng in rngs() {
        let value = value(&mut rng, 3);
        assert_eq!(convert(&value, &value.ty()).as_ref(), Ok(&value));
    }
}

#[test]
fn conversion_keeps_marks() {
    for mut rng in rngs() {
        let secret = Value::tuple([value(&mut rng, 1).with_marks(Marks::SENSITIVE)]);
        let Ok(converted) = convert(&secret, &constraint(&mut rng, 2)) else { continue };
        assert!(converted.deep_marks().is_sensitive(), "{converted:?}");
    }
}

#[test]
fn unified_values_have_the_unified_type_in_either_order() {
    for mut rng in rngs() {
        let (a, b) = (value(&mut rng, 2), value(&mut rng, 2));
        let forward = unify(&[a.clone(), b.clone()]);
        assert_eq!(forward.is_ok(), unify(&[b.clone(), a.clone()]).is_ok(), "{a:?} and {b:?}");
        let Ok((ty, values)) = forward else { continue };
        assert!(ty.has_any() || values.iter().all(|value| value.ty() == ty), "{a:?} and {b:?}");
    }
}

#[test]
fn a_join_overlaps_both_of_its_types() {
    for mut rng in rngs() {
        let (a, b) = (value(&mut rng, 2).ty(), value(&mut rng, 2).ty());
        assert_eq!(a.join(&b), b.join(&a));
        assert!(a.join(&b).overlaps(&a), "{a} and {b}");
    }
}

#[test]
fn numbers_survive_being_printed() {
    for mut rng in rngs().take(300) {
        let text = format!("{}.{}e{}", rng.i64(..), rng.u32(..), rng.i32(-40..40));
        let number = Value::from(Number::parse(&text).unwrap());
        let back = convert(&convert(&number, &Type::String).unwrap(), &Type::Number).unwrap();
        assert_eq!(equals(&number, &back), Some(true), "{text}");
    }
}

#[test]
fn types_survive_json() {
    for mut rng in rngs() {
        let ty = constraint(&mut rng, 3);
        assert_eq!(
            Type::from_json(&ty.to_json()).map(|back| back.to_string()),
            Some(ty.to_string())
        );
    }
}

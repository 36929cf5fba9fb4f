//! Making inputs unknown never causes an error, and never gives a result that is wrong.

use std::io;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use subsoil_value::functions::{self, FileKind, Host};
use subsoil_value::{Arm, Result, Value, attribute, binary, conditional, convert, index};

use crate::generate::{constraint, forget, pick, value};
use crate::oracle::describes;

struct NoHost;

impl Host for NoHost {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }
    fn kind(&self, _: &Path) -> Option<FileKind> {
        None
    }
    fn list(&self, _: &Path) -> Vec<String> {
        Vec::new()
    }
    fn working_directory(&self) -> PathBuf {
        "/".into()
    }
    fn home(&self) -> Option<PathBuf> {
        None
    }
    fn runs_impure(&self) -> bool {
        false
    }
}

type Operation = Box<dyn Fn(&[Value]) -> Result<Value>>;

/// A name, a number of operands and the operation.
fn operation(rng: &mut Rng) -> (String, usize, Operation) {
    use subsoil_syntax::ast::BinaryOperator::{
        Add, And, Equal, GreaterOrEqual, Less, Multiply, Or, Subtract,
    };
    match rng.u32(..20) {
        0..4 => {
            let run = |args: &[Value]| {
                let arm = |index: usize| Arm { value: &args[index], failed: false };
                conditional(&binary(Equal, &args[0], &Value::NULL)?, arm(1), arm(2))
            };
            ("conditional".into(), 3, Box::new(run))
        }
        4 => {
            let op =
                pick(rng, &[Add, And, Equal, Equal, GreaterOrEqual, Less, Multiply, Or, Subtract]);
            (format!("{op:?}"), 2, Box::new(move |args| binary(op, &args[0], &args[1])))
        }
        5 => ("index".into(), 2, Box::new(|args| index(&args[0], &args[1]))),
        6 => ("attribute".into(), 1, Box::new(|args| attribute(&args[0], "a"))),
        7..9 => {
            let ty = constraint(rng, 2);
            (format!("convert to {ty}"), 1, Box::new(move |args| convert(&args[0], &ty)))
        }
        _ => {
            let takes_collections = |function: &&functions::Function| {
                function.params.iter().any(|param| !param.kind.ty().is_primitive())
            };
            let all = functions::all().filter(|function| function.special().is_none());
            let any = rng.u32(..8) == 0;
            let all: Vec<_> = all.filter(|function| any || takes_collections(function)).collect();
            let function = pick(rng, &all);
            let count = (function.params.len() + rng.usize(..3)).saturating_sub(1);
            let count =
                if function.check_arity(count).is_ok() { count } else { function.params.len() };
            (function.name.into(), count, Box::new(|args| function.call(args, &NoHost)))
        }
    }
}

/// Like the peers' `validate`, we assume that an unknown object given to `merge` has its
/// attributes, and that an attribute must fit its type even where null would take a default.
fn hinges_on_null(name: &str, inputs: &[Value], reals: &[Value]) -> bool {
    let mut pairs = inputs.iter().zip(reals).filter(|(input, _)| !input.is_known());
    pairs.any(|(_, real)| match name {
        "merge" => real.is_null(),
        _ => name.contains("optional") && real.children().any(Value::is_null),
    })
}

/// Runs chains of operations twice, on real values and on approximations of them.
#[test]
fn unknown_inputs_give_no_error_and_no_wrong_result() {
    let (mut checked, mut faults) = (0, Vec::new());
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let reals: Vec<Value> = (0..12).map(|index| value(rng, index % 3)).collect();
        let mut pool: Vec<_> = reals.into_iter().map(|real| (forget(rng, &real), real)).collect();
        for _ in 0..100 {
            let (name, count, run) = operation(rng);
            let (inputs, reals): (Vec<_>, Vec<_>) = (0..count).map(|_| pick(rng, &pool)).unzip();
            let Ok(real) = run(&reals) else { continue };
            if !real.is_wholly_known() || !real.deep_marks().is_empty() {
                continue;
            }
            if hinges_on_null(&name, &inputs, &reals) {
                continue;
            }
            checked += 1;
            match run(&inputs) {
                Ok(result) if describes(&result, &real) => {
                    // Primitives would soon crowd out the collections, where the risks are.
                    pool.extend((real.depth() > 0 || rng.u32(..4) == 0).then_some((result, real)));
                }
                result => faults.push(format!(
                    "{name} {inputs:?}\n  gave {result:?}\n  but {reals:?}\n  gives {real:?}"
                )),
            }
        }
    }
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(5)].join("\n")
    );
    assert!(checked > 20_000, "only {checked} operations were valid");
}

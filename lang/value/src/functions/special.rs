//! The signatures of the functions that the evaluator implements.

use super::signature::{anything, param, string};
use super::{Function, Kind, Param, Peer, Purity, Special};

const VARS: Param = param("vars", Kind::Mapping).structural();

pub(super) const FUNCTIONS: &[Function] = &[
    Function::evaluated(
        "try",
        "Gives the first expression that evaluates without an error.",
        &[anything("expression"), anything("fallbacks").repeated()],
        Special::Try,
    ),
    Function::evaluated(
        "can",
        "Tells whether an expression evaluates without an error.",
        &[anything("expression")],
        Special::Can,
    )
    .returns(Kind::Bool),
    Function::evaluated(
        "templatefile",
        "Renders the template in a file with the given variables.",
        &[string("path"), VARS],
        Special::TemplateFile,
    )
    .purity(Purity::Files),
    Function::evaluated(
        "templatestring",
        "Renders the template in a string with the given variables.",
        &[string("template"), VARS],
        Special::TemplateString,
    ),
    Function::evaluated(
        "convert",
        "Converts a value to a type constraint.",
        &[anything("value"), anything("type")],
        Special::Convert,
    )
    .only(Peer::Terraform),
    Function::evaluated(
        "type",
        "Shows the type of a value, in the console only.",
        &[anything("value")],
        Special::Type,
    ),
    Function::evaluated(
        "provider::terraform::decode_tfvars",
        "Reads the text of a .tfvars file into an object.",
        &[string("src")],
        Special::DecodeTfvars,
    ),
];

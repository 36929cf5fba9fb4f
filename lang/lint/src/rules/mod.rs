//! One file for each rule, with its explanation, its example and its check.

use crate::Rule;

macro_rules! rules {
    ($($name:ident,)+) => {
        $(pub(crate) mod $name;)+

        pub static RULES: &[&Rule] = &[$(&$name::RULE),+];
    };
}

rules! {
    changes_every_plan,
    literal_secret,
    mixed_refs,
    redundant_depends_on,
    secret_in_state,
    terraform_comment_syntax,
    terraform_deprecated_index,
    terraform_deprecated_interpolation,
    terraform_deprecated_lookup,
    terraform_documented_outputs,
    terraform_documented_variables,
    terraform_empty_list_equality,
    terraform_json_syntax,
    terraform_map_duplicate_keys,
    terraform_module_pinned_source,
    terraform_module_shallow_clone,
    terraform_module_version,
    terraform_naming_convention,
    terraform_required_providers,
    terraform_required_version,
    terraform_standard_module_structure,
    terraform_typed_variables,
    terraform_unused_declarations,
    terraform_unused_required_providers,
    terraform_workspace_remote,
    undeclared_tfvars,
    unreached_directory,
}

//! The kinds of finding that this crate reports, beside those of its rules.

subsoil_syntax::codes! {
    /// `.tflint.hcl`, a flag or a `tflint-ignore-file` comment cannot be followed.
    LINT_CONFIGURATION = "lint-configuration";

    /// `.tflint.hcl` enables a plugin that subsoil does not have. Its rules did not run.
    ///
    /// subsoil has the rules of the `terraform` plugin. For the others, keep running TFLint.
    MISSING_PLUGIN = "missing-plugin";

    /// The file is not in the canonical format. `subsoil fmt` or `subsoil check -fix` rewrites it.
    UNFORMATTED = "unformatted";

    /// A provider's schema was not at hand, so the arguments and attributes of its resources were
    /// taken on trust.
    UNCHECKED = "unchecked";

    /// `check -changed` found no git repository, or no such revision in it.
    UNKNOWN_REVISION = "unknown-revision";
}

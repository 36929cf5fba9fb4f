//! The kinds of finding that this crate reports.

crate::codes! {
    /// The file is not valid HCL or JSON.
    SYNTAX = "syntax";

    /// The file is not UTF-8. Save it again with that encoding.
    ///
    /// Other bytes are tolerated in comments, as Terraform and OpenTofu tolerate them.
    ENCODING = "encoding";

    /// A block sets the same argument twice.
    DUPLICATE_ARGUMENT = "duplicate-argument";

    /// The input is larger, deeper or more work than subsoil takes on. The message names the limit.
    LIMIT = "limit";
}

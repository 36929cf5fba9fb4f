//! The kinds of finding that asking a registry can give.

subsoil_syntax::codes! {
    /// A registry could not be asked, or does not have what was asked for.
    LOOKUP_FAILED = "lookup-failed";
}

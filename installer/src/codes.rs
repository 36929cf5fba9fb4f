//! The kinds of finding that installing modules can give.

subsoil_syntax::codes! {
    /// A remote module has not been installed, or the call has changed since it was.
    ///
    /// Run `subsoil init`.
    MODULE_NOT_INSTALLED = "module-not-installed";

    /// A module's address names a ref, version, directory or file that does not exist.
    MODULE_NOT_FOUND = "module-not-found";

    /// A server or repository could not be reached, or refused the request.
    FETCH_FAILED = "fetch-failed";

    /// A module's address has an option that cannot be understood, or a kind that is not supported.
    UNUSABLE_ADDRESS = "unusable-address";

    /// A package is damaged, differs from its checksum, is too large, or has an entry that leads
    /// out of it.
    INVALID_PACKAGE = "invalid-package";

    /// The cache or the data directory could not be read or written.
    ///
    /// What was installed before is unchanged.
    INSTALL_FAILED = "install-failed";
}
